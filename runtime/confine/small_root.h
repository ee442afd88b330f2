/* A root that holds a few files in /etc and nothing else, for a helper that resolves names. */
#pragma once

#include "runtime/base/error.h"

struct small_root_file {
	const char *path; /* "/etc/NAME" */
	const char *text;
};

/* For a process that is still root. */
MUST_CHECK int small_root_enter(const struct small_root_file *files, size_t count,
				struct error *err);
