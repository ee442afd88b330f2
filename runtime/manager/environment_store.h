/*
 * Environments kept by name. A tenant sees its own and the operator's. Where both have a name, it
 * means the tenant's, unless the operator's is locked. No reply or event holds a variable's value.
 */
#pragma once

#include "runtime/manager/caller.h"
#include "runtime/manager/page.h"
#include "runtime/policy/environment.h"

#define ENVIRONMENT_STORE_MAX_COUNT 1000
#define ENVIRONMENT_STORE_MAX_BYTES (32 * MIB)

/* In one of a tenant's. A short request that names it makes the manager read them all. */
#define ENVIRONMENT_STORE_MAX_HOSTS 5000

struct manager;

/* What a request for a session comes to. */
struct environment_choice {
	json_t *document;               /* for environment_parse() */
	char name[NAME_MAX_LENGTH + 1]; /* of the stored environment, or "" */
	int64_t version;                /* or 0 */
	struct environment *trusted;    /* for ceiling_apply(): the operator's own, or NULL */

	/* The operator chose the image, so a tenant's image of that name must not stand in for it.
	 */
	bool operators_image;
};

/*
 * Merges `request` over its `environment`, if it has one: a stored name, or an object as a file
 * holds. Clear `choice` whatever the outcome.
 */
MUST_CHECK int environment_store_choose(struct manager *manager, const struct caller *caller,
					json_t *request, struct environment_choice *choice,
					struct error *err);
void environment_choice_clear(struct environment_choice *choice);

struct environment_change {
	json_t *document;
	const char *name; /* NULL to take the document's, which must then be new */
	bool created;     /* set by the call */
};

/* Returns the environment, with `changed`. Its version rises only if its content does change. */
json_t *environment_store_put(struct manager *manager, const struct caller *caller,
			      struct environment_change *change, struct error *err);

json_t *environment_store_show(struct manager *manager, const struct caller *caller,
			       const char *name, struct error *err);
json_t *environment_store_list(struct manager *manager, const struct caller *caller,
			       const struct page *page, struct error *err);

/* Returns what it removed. */
json_t *environment_store_remove(struct manager *manager, const struct caller *caller,
				 const char *name, struct error *err);
