/* The ids that /etc/subuid and /etc/subgid lend to the calling user, and mapping them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/base/error.h"

/* Set to 1, it keeps a manager from using them. */
#define SUBORDINATE_IDS_OFF "SESSIOND_SINGLE_ID"

struct subordinate_ids {
	uid_t uid, first_uid;
	gid_t gid, first_gid;
};

/* The start of the first range in `table` that has ID_RANGE_SIZE ids for the user, or else 0. */
uid_t subordinate_ids_search(FILE *table, const char *name, uid_t uid);

/* Fills `ids->first_uid` and `first_gid` for `ids->uid`, or says why there are none. */
MUST_CHECK int subordinate_ids_find(struct subordinate_ids *ids, struct error *err);

/* Gives process `pid` the layout of privilege.h. The caller is outside its user namespace. */
MUST_CHECK int subordinate_ids_map(const struct subordinate_ids *ids, pid_t pid, struct error *err);
