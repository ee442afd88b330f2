/*
 * Ranges of host user and group ids, claimed across all the managers on a host. A claim is a lock
 * on one byte of a shared, empty file, so the kernel releases it when its last holder is gone.
 */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

#define ID_RANGE_SIZE 65536

/* The stretch that neither /etc/subuid's defaults nor systemd's containers use. */
#define ID_POOL_DEFAULT_FIRST 0x70000000U
#define ID_POOL_DEFAULT_RANGES 4094U

struct id_pool {
	uid_t first; /* a multiple of ID_RANGE_SIZE, and not 0 */
	unsigned ranges;
	unsigned next; /* where the search resumes, so that a freed range rests before reuse */
};

/* Returns a read-only descriptor. The range from `*first` is claimed while any copy is open. */
MUST_CHECK int id_range_claim(struct id_pool *pool, uid_t *first, struct error *err);

/*
 * Shares the claims of sessions, on one descriptor. Closing one of the lock file walks all its
 * locks, so with a descriptor for each, every child of the manager would take quadratic time.
 */
MUST_CHECK int id_range_open_keeper(struct error *err);
MUST_CHECK int id_range_keep(int keeper_fd, uid_t first, struct error *err);
void id_range_let_go(int keeper_fd, uid_t first);
