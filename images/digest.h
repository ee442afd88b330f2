/* SHA-256 digests, written as "sha256:" and 64 lower-case digits. */
#pragma once

#include <stddef.h>

#include "images/store.h"

#define DIGEST_PREFIX "sha256:"

struct digest_state;

/* Returns the digits of a well-formed digest, which are safe as a file name, or else NULL. */
const char *digest_digits(const char *digest);

/* Accepts a digest as people paste it: in any case, with spaces around, or with no prefix. */
MUST_CHECK int digest_parse(const char *text, char out[IMAGE_DIGEST_SIZE], struct error *err);

struct digest_state *digest_begin(struct error *err);
void digest_add(struct digest_state *state, const void *data, size_t length);
MUST_CHECK int digest_end(struct digest_state *state, char out[IMAGE_DIGEST_SIZE],
			  struct error *err);
void digest_free(struct digest_state *state);

#define AUTO_DIGEST CLEANUP(digest_release)

static inline void digest_release(struct digest_state **state)
{
	digest_free(*state);
}

MUST_CHECK int digest_of(const void *data, size_t length, char out[IMAGE_DIGEST_SIZE],
			 struct error *err);
