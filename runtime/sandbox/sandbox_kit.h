/* What is prepared once for all sandboxes: the program and the seccomp filters. */
#pragma once

#include <linux/filter.h>

#include "runtime/base/error.h"

struct sandbox_kit {
	int program_fd;
	struct sock_fprog filter;
	struct sock_fprog filter_without_setuid;
};

struct sandbox_kit *sandbox_kit_new(const char *program_path, struct error *err);
void sandbox_kit_free(struct sandbox_kit *kit);
