/* Finds a listed name's real addresses, as the host would: in /etc/hosts, then in its DNS. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>

#include "runtime/base/error.h"

#define LOOKUP_MAX_ADDRESSES 64

struct lookup;
struct session;

struct lookup_result {
	struct in6_addr addresses[LOOKUP_MAX_ADDRESSES];
	size_t count;
	int ttl_s;           /* the shortest in the answer */
	const char *failure; /* if there are none: why, as a constant */
	bool answered;       /* the DNS gave an answer, if only "no" */
};

/* Once, before any lookup. */
MUST_CHECK int lookup_prepare(struct error *err);

/* Calls `done` once, from the event loop. The caller frees the lookup, in `done` if it likes. */
struct lookup *lookup_start(struct session *session, const char *name, int family,
			    void (*done)(void *context, const struct lookup_result *result),
			    void *context);
void lookup_free(struct lookup *lookup);
