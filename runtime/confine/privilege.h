/*
 * What this process is root of: the host, or only the user namespace of an ordinary user's manager.
 * The steps that differ between the two ask here; docs/rootless.md lists them.
 *
 * In such a namespace id 0 is the user. With subordinate ids, 1 to 65535 are shared by all sessions
 * and images, and 65536 is the confined helpers'. Without them there is no other id.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/error.h"

struct privilege {
	bool rootless;
	bool single_id; /* then the supplementary groups cannot be changed either */
	uid_t user;     /* who id 0 is on the host */
};

/* As when the program started, or at the last privilege_examine(). */
const struct privilege *privilege_held(void);

/* For a process that has changed its user namespace. */
void privilege_examine(void);

/* Whether id_range_claim() could have given this id. It never gives real root's. */
bool privilege_is_claimable(unsigned long long id);

/* Fails in a rootless manager. `what` is a plural noun. */
MUST_CHECK int privilege_need_real_root(const char *what, struct error *err);
