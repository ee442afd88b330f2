/* Where the tree differs from the archive: one line a kind, with a count and the first case. */
#pragma once

#include "images/unpack/protocol.h"

enum warning_kind {
	WARNING_OWNER,
	WARNING_DEVICE,
	WARNING_ATTRIBUTE,
	WARNING_ACL,
	WARNING_WHITEOUT,
	WARNING_NESTED,
	WARNING_TAG, /* from here on they are about names, not paths */
	WARNING_PLATFORM,
	WARNING_KINDS,
};

struct warnings {
	uint64_t counts[WARNING_KINDS];
	char first_paths[WARNING_KINDS][128];
};

void warnings_add(struct warnings *warnings, enum warning_kind kind, const char *path);

void warnings_merge(struct warnings *warnings, const struct warnings *more);

void warnings_report(const struct warnings *warnings, struct unpack_report *report);
