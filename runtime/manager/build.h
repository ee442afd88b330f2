/*
 * Runs a recipe's commands in a session of its own, and stores the result as an image of the
 * caller's tenant. A build lasts while anyone waits for it.
 */
#pragma once

#include "runtime/manager/session.h"

struct build;

/* Only on_done is required. No hook may call build_leave(). */
struct build_hooks {
	/* With a borrowed {number, count, command, session}. */
	void (*on_step)(void *context, json_t *step);

	/* `stream` is 1 or 2. */
	void (*on_output)(void *context, int stream, const char *data, size_t length);

	/* The last call, once the build's session has ended: a borrowed image, or an error. */
	void (*on_done)(void *context, json_t *image, const struct error *err);
};

/* The client sets the first two members, and zeroes the rest. */
struct build_waiter {
	const struct build_hooks *hooks;
	void *context;

	struct build *build; /* NULL when it is not waiting */
	LIST_ENTRY(build_waiter) entry;
};

/* All of it is borrowed only during the call. */
struct build_request {
	const struct environment *environment; /* its recipe is not empty */
	const char *base;                      /* an image's digest */
	const struct environment *granted;     /* or NULL: the operator grants its hosts */
	bool grants_mirrors;                   /* and among them its package managers' presets */
	const char *name;                      /* for the image, or NULL */
	const char *key;                       /* for build_cache.h and build_join(), or NULL */
};

MUST_CHECK int build_begin(struct manager *manager, const struct caller *caller,
			   const struct build_request *request, struct build_waiter *waiter,
			   struct error *err);

/* Returns whether the tenant has a build under way with this key, which `waiter` now waits for. */
bool build_join(struct manager *manager, const char *tenant, const char *key,
		struct build_waiter *waiter);

/* Harmless if it is not waiting. */
void build_leave(struct build_waiter *waiter);

/* While it holds, no more output is read, and so the command waits. */
void build_hold_output(struct build_waiter *waiter, bool hold);

/* How many have yet to be handed the image `digest`. A NULL `tenant` is any. */
size_t build_count_waiters(const struct manager *manager, const char *tenant, const char *digest);

/* Fails every build at once, for a manager that is closing. */
void build_stop_all(struct manager *manager);
