/*
 * The hosts one session may reach. DNS, TLS, HTTP and the packet filter all ask this module, so
 * they cannot disagree. It does no I/O. A verdict takes the same time on a list of any length.
 *
 * Names given to it come from host_name_normalize(). IPv4 addresses are in host byte order.
 * host_pattern.h says what a service is.
 */
#pragma once

#include <jansson.h>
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
	VERDICT_INSPECTED_UDP,   /* QUIC would get round the worker */

	/* No list gives these. */
	VERDICT_NOT_APPROVED,
	VERDICT_NOT_DECIDED, /* in time */
	VERDICT_TOO_MANY_REQUESTS,
	VERDICT_EGRESS_SPENT,
};

/*
 * Callers write the first two, and the manager the rest. The bounds are the allow entries of those
 * who limit the caller. They limit what can be added later, and special addresses at each
 * connection, since only then does it show which are the host's own.
 */
enum list_side {
	LIST_ALLOW,
	LIST_DENY,      /* an entry for a TCP port, or for all, denies those of UDP too */
	LIST_CEILING,   /* a bound: of the session's tenant */
	LIST_LOCK,      /* a bound: of the locked environment that it came from */
	LIST_REVOKED,   /* the deny entries that a revocation made, and that can be lifted */
	LIST_INSPECTED, /* connections to these go through a worker; it allows nothing */
};

#define LIST_SIDE_COUNT (LIST_INSPECTED + 1)

#define ASKING_DEFAULT_TIMEOUT_MS 120000

/* Whether a person is asked about unlisted hosts. */
struct asking {
	bool on;
	int64_t timeout_ms;
};

struct allowlist;

#define AUTO_ALLOWLIST CLEANUP(allowlist_release)

/* An empty list, which allows nothing. */
struct allowlist *allowlist_new(void);
void allowlist_free(struct allowlist *list);

static inline void allowlist_release(struct allowlist **list)
{
	allowlist_free(*list);
}

/* Copies the entries that `keep` returns true for, and all else. */
struct allowlist *allowlist_filter(const struct allowlist *list,
				   bool (*keep)(const void *context, enum list_side side,
						const struct host_pattern *entry),
				   const void *context, struct error *err);

struct asking allowlist_asking(const struct allowlist *list);
void allowlist_set_asking(struct allowlist *list, struct asking asking);

/* For mock.h. Borrowed, and NULL if there are none. */
json_t *allowlist_mocks(const struct allowlist *list);
MUST_CHECK int allowlist_set_mock(struct allowlist *list, const char *key, uint16_t port);

/* Copies `pattern`; a duplicate is ignored. On failure the list is unchanged. */
MUST_CHECK int allowlist_add(struct allowlist *list, enum list_side side, const char *pattern,
			     struct error *err);

/* The same, for an entry that has been parsed. */
MUST_CHECK int allowlist_add_pattern(struct allowlist *list, enum list_side side,
				     const struct host_pattern *pattern, struct error *err);

/*
 * Spares reading a long list again, or holding it twice. If `side` is empty and `texts` is the
 * canonical spelling of a remembered one, recalling fills it and returns true.
 */
bool allowlist_recall(struct allowlist *list, enum list_side side, const json_t *texts);
void allowlist_remember(struct allowlist *list, enum list_side side);

/* A quick test that two lists allow the same entries. False proves nothing. */
bool allowlist_shares_allowed(const struct allowlist *list, const struct allowlist *other);

/* A new list of the entries' canonical spellings. */
json_t *allowlist_describe(const struct allowlist *list, enum list_side side);

/* Adds the deny entries of `other`. */
MUST_CHECK int allowlist_add_denials(struct allowlist *list, const struct allowlist *other,
				     struct error *err);

/* Puts `bound` in force, with the allow entries of `first` and `second`; either may be NULL. */
MUST_CHECK int allowlist_set_bound(struct allowlist *list, enum list_side bound,
				   const struct allowlist *first, const struct allowlist *second,
				   struct error *err);

/* A bound that is in force may be empty, and then permits nothing. */
bool allowlist_has_bound(const struct allowlist *list, enum list_side bound);

/* Whether `bound` covers `pattern`, or is not in force. */
bool allowlist_within(const struct allowlist *list, enum list_side bound,
		      const struct host_pattern *pattern);

/*
 * Whether one entry of `side` applies wherever `pattern` does. It cannot know the host's own
 * addresses: see the bounds.
 */
bool allowlist_covers(const struct allowlist *list, enum list_side side,
		      const struct host_pattern *pattern);

bool allowlist_holds(const struct allowlist *list, enum list_side side,
		     const struct host_pattern *pattern);

/* The entries, without duplicates, in the order added. */
size_t allowlist_count(const struct allowlist *list, enum list_side side);
const struct host_pattern *allowlist_entry(const struct allowlist *list, enum list_side side,
					   size_t index);

/* For a connection to `name`. */
enum verdict allowlist_check_name(const struct allowlist *list, const char *name, uint32_t service);

/*
 * For a connection straight to an address. `is_local` says that it is one of the host's own.
 * `*` covers only public addresses that are not local.
 */
enum verdict allowlist_check_address(const struct allowlist *list, uint32_t address,
				     uint32_t service, bool is_local);

/* For an address that an allowed name led to. IPv4 is given as ::ffff:a.b.c.d. */
enum verdict allowlist_check_resolved(const struct allowlist *list, const struct in6_addr *address,
				      uint32_t service, bool is_local);

/*
 * Calls `visit` once for each service on which `name` is allowed; 0 stands for every TCP port but
 * those that deny entries name. Returns how many calls it made; `visit` may be NULL.
 */
size_t allowlist_visit_ports(const struct allowlist *list, const char *name,
			     void (*visit)(void *context, uint32_t service), void *context);

/* Why a connection was refused, for people: "not on this session's allow list". */
const char *verdict_reason(enum verdict verdict);

static inline bool verdict_is_unlisted(enum verdict verdict)
{
	return verdict == VERDICT_UNLISTED || verdict == VERDICT_UNLISTED_PORT;
}
