/* A read-only root with next to nothing in it, for a helper that is still root. */
#pragma once

#include "runtime/base/error.h"

struct small_root_file {
	const char *path; /* "/etc/NAME" */
	const char *text;
};

/* It holds `files`, if there are any, and nothing else. */
MUST_CHECK int small_root_enter(const struct small_root_file *files, size_t count,
				struct error *err);

/*
 * It shows the host's /etc and the folders that resolv.conf may link into, live. This is for a
 * resolver that has no user of its own to hide behind.
 */
MUST_CHECK int small_root_enter_for_resolver(struct error *err);
