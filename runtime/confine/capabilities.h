/* Giving up capabilities for good, with libcap-ng. */
#pragma once

#include <linux/capability.h>
#include <sys/types.h>

#include "runtime/base/error.h"

/* Keeps only `keep` in the effective, permitted and bounding sets, and sets no_new_privs. */
MUST_CHECK int capabilities_keep_only(const int *keep, size_t count, struct error *err);

/*
 * Becomes user and group `id`, with no other group, no capability and no way to gain one. Under a
 * rootless manager it becomes the helpers' id instead; with a single id it stays the user, so the
 * caller must have left the user's files behind.
 */
MUST_CHECK int capabilities_become_user(uid_t id, struct error *err);
