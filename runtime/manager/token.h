/* Bearer tokens. Only a token's SHA-256 is stored, so it can be shown just once. */
#pragma once

#include <stdint.h>

#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/page.h"

#define TOKEN_DIGEST_SIZE 32

/* The prefix lets a secret scanner know one. */
#define TOKEN_PREFIX "sdt_"
#define TOKEN_RANDOM_BYTES 32
#define TOKEN_TEXT_SIZE (sizeof(TOKEN_PREFIX) + (size_t)2 * TOKEN_RANDOM_BYTES)

/* `digest` is the SHA-256 of the token's text. ERROR_UNAUTHORIZED unless it is valid now. */
MUST_CHECK int token_authenticate(struct manager *manager, const uint8_t digest[TOKEN_DIGEST_SIZE],
				  struct caller *caller, struct error *err);

/* Fails once the caller's token has expired or been revoked. */
MUST_CHECK int token_check(struct manager *manager, const struct caller *caller, struct error *err);

/* `document` is {tenant, name, ttl, session, use_only}. The reply alone holds `token`. */
json_t *token_create(struct manager *manager, const struct caller *caller, json_t *document,
		     struct error *err);

/* The same, for a token that is made from `bytes`, which nobody else may be able to guess. */
json_t *token_create_from(struct manager *manager, const struct caller *caller, json_t *document,
			  const uint8_t bytes[TOKEN_RANDOM_BYTES], struct error *err);
void token_spell(char text[TOKEN_TEXT_SIZE], const uint8_t bytes[TOKEN_RANDOM_BYTES]);

json_t *token_list(struct manager *manager, const struct caller *caller, const struct page *page,
		   struct error *err);

/* With every token that was made with it. */
json_t *token_revoke(struct manager *manager, const struct caller *caller, const char *id,
		     struct error *err);

MUST_CHECK int token_revoke_all(struct manager *manager, const struct caller *caller,
				const char *tenant, struct error *err);

/*
 * Makes valid, for the caller's tenant, the token with this SHA-256 in lower-case hexadecimal. A
 * new one's `id` follows from that, and so is the same on every node.
 */
MUST_CHECK int token_declare(struct manager *manager, const struct caller *caller, const char *name,
			     const char *digest, char id[IDENTIFIER_SIZE], struct error *err);
