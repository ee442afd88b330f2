/* Changes to a running session's list: allowing and revoking. The old list is left as it is. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/policy/allowlist.h"

#define LIVE_CHANGE_MAX_HOSTS 256

/* Starts zeroed. Clear it whatever the outcome. */
struct live_change {
	struct allowlist *list;      /* the new one */
	struct allowlist *named;     /* its deny entries are the hosts that the change named */
	json_t *changed, *unchanged; /* those hosts, as lists of canonical entries */
	struct allowlist *withdrawn; /* after a replacement, its deny entries are what was lost */
};

void live_change_clear(struct live_change *change);

/*
 * Each makes a new list from `list` and the entries `hosts`. `locked` bounds a session that no
 * environment's lock does, by the list that it began with.
 */
typedef int live_changer(const struct allowlist *list, bool locked, json_t *hosts,
			 struct live_change *change, struct error *err);

/* ERROR_FORBIDDEN for an entry that is denied, or outside a bound. Lifts revocations within it. */
live_changer live_change_allow;

/* The same, for a host that a person has approved: a lock that asks does not bound it. */
live_changer live_change_approve;

/*
 * Removes the entries within `hosts`, and denies what a wider one would still let through. A mock
 * that can no longer be reached goes too, as it does in a replacement.
 */
live_changer live_change_revoke;

/*
 * Here `hosts` is {allow, deny}, and either list may be empty. They take the place of every allow
 * entry and every revocation. `named` and `changed` are about `allow`.
 */
live_changer live_change_replace;
