/*
 * A private folder beside a destination, in which a file or tree is built under the name DRAFT_TOP.
 * So nothing half made is ever at the destination, and one erasure undoes a failure.
 */
#pragma once

#include "runtime/init/destination.h"

#define DRAFT_TOP "top"

#define AUTO_DRAFT CLEANUP(draft_discard)
#define DRAFT_EMPTY                                                                                \
	{                                                                                          \
		.destination.folder_fd = -1, .fd = -1                                              \
	}

struct draft {
	struct destination destination; /* the user opens this first */
	char name[32];
	int fd;
};

MUST_CHECK int draft_begin(struct draft *draft, struct error *err);

/* Makes the destination's parents and moves the top there. `flags` is 0 or RENAME_NOREPLACE. */
MUST_CHECK int draft_commit(const struct draft *draft, unsigned flags, struct error *err);

/* Moves the top folder's contents into the destination, which stands, unless any conflicts. */
MUST_CHECK int draft_merge(const struct draft *draft, struct error *err);

void draft_discard(struct draft *draft);
