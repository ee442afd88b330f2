/*
 * The hosts one session may reach. DNS, TLS, HTTP and the packet filter all ask this module, so
 * they cannot disagree. It does no I/O. A verdict takes the same time on a list of any length.
 *
 * Names given to it come from host_name_normalize(). IPv4 addresses are in host byte order.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "runtime/base/error.h"
#include "runtime/policy/host_pattern.h"

#define ALLOWLIST_MAX_ENTRIES 100000

enum verdict {
	VERDICT_ALLOWED,
	VERDICT_UNLISTED,        /* no allow entry names this host */
	VERDICT_UNLISTED_PORT,   /* the host is listed, but for other ports */
	VERDICT_DENIED,          /* a deny entry matches */
	VERDICT_SPECIAL_ADDRESS, /* not public, and no address entry grants it */
	VERDICT_OUT_OF_BOUNDS,   /* an entry grants it, but a ceiling or a lock does not */
};

/*
 * The last two are bounds. Which addresses are the host's own shows only at connection time, so a
 * list that a caller wrote carries the address entries of those who limit that caller. A bound with
 * any entry must allow an address too.
 */
enum list_side {
	LIST_ALLOW,
	LIST_DENY,
	LIST_CEILING, /* of the session's tenant */
	LIST_LOCK,    /* of the locked environment that it came from */
};

#define LIST_SIDE_COUNT (LIST_LOCK + 1)

struct allowlist;

/* An empty list, which allows nothing. */
struct allowlist *allowlist_new(void);
void allowlist_free(struct allowlist *list);

/* Copies `pattern`; a duplicate is ignored. On failure the list is unchanged. */
MUST_CHECK int allowlist_add(struct allowlist *list, enum list_side side, const char *pattern,
			     struct error *err);

/* The same, for an entry that has been parsed. */
MUST_CHECK int allowlist_add_pattern(struct allowlist *list, enum list_side side,
				     const struct host_pattern *pattern, struct error *err);

/* Adds the deny entries of `other`. */
MUST_CHECK int allowlist_add_denials(struct allowlist *list, const struct allowlist *other,
				     struct error *err);

/* Sets `bound` to the public addresses and those that `first` or `second`, if any, grants. */
MUST_CHECK int allowlist_set_bound(struct allowlist *list, enum list_side bound,
				   const struct allowlist *first, const struct allowlist *second,
				   struct error *err);

/*
 * Whether one entry of `side`, LIST_ALLOW or LIST_DENY, applies wherever `pattern` does. It cannot
 * know the host's own addresses: see the bounds.
 */
bool allowlist_covers(const struct allowlist *list, enum list_side side,
		      const struct host_pattern *pattern);

/* The entries, without duplicates, in the order added. */
size_t allowlist_count(const struct allowlist *list, enum list_side side);
const struct host_pattern *allowlist_entry(const struct allowlist *list, enum list_side side,
					   size_t index);

/* For a TCP connection to `name`. */
enum verdict allowlist_check_name(const struct allowlist *list, const char *name, uint16_t port);

/*
 * For a TCP connection straight to an address. `is_local` says that it is one of the host's own.
 * `*` covers only public addresses that are not local.
 */
enum verdict allowlist_check_address(const struct allowlist *list, uint32_t address, uint16_t port,
				     bool is_local);

/* For an address that an allowed name led to. IPv4 is given as ::ffff:a.b.c.d. */
enum verdict allowlist_check_resolved(const struct allowlist *list, const struct in6_addr *address,
				      uint16_t port, bool is_local);

/*
 * Calls `visit` once for each port on which `name` is allowed, or once with 0 if it is allowed on
 * every port but those that deny entries name. Returns how many calls it made; `visit` may be NULL.
 */
size_t allowlist_visit_ports(const struct allowlist *list, const char *name,
			     void (*visit)(void *context, uint16_t port), void *context);

/* Why a connection was refused, for people: "not on this session's allow list". */
const char *verdict_reason(enum verdict verdict);
