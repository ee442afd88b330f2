/* The manager's two keys. Each is a file of 64 hexadecimal digits, read anew for every use. */
#pragma once

#include <string.h>

#include "runtime/manager/manager_state.h"

struct secret_key {
	uint8_t bytes[32];
};

#define AUTO_KEY CLEANUP(secret_key_wipe)

static inline void secret_key_wipe(struct secret_key *key)
{
	explicit_bzero(key, sizeof(*key));
}

/* The one that seals secrets' values. */
MUST_CHECK int secret_key_for_values(const struct manager *manager, struct secret_key *key,
				     struct error *err);

/* The one from which each session's certificate authority is derived. */
MUST_CHECK int secret_key_for_authorities(const struct manager *manager, struct secret_key *key,
					  struct error *err);
