/*
 * Which of a tenant's images each build made. Only the manager writes this, so no name that a
 * tenant gives an image can stand in for a build. An entry goes with its image.
 */
#pragma once

#include "images/store.h"
#include "runtime/manager/manager.h"
#include "runtime/policy/recipe.h"

/* A `sealed` build is one that no request could influence. It has a key of its own. */
MUST_CHECK int build_cache_key(const struct recipe *recipe, const char *base, bool sealed,
			       char key[IMAGE_DIGEST_SIZE], struct error *err);

/* Returns 1 with the image's digest, or 0. */
MUST_CHECK int build_cache_find(struct manager *manager, const char *tenant, const char *key,
				char digest[IMAGE_DIGEST_SIZE], struct error *err);

MUST_CHECK int build_cache_add(struct manager *manager, const char *tenant, const char *key,
			       const char *digest, struct error *err);
