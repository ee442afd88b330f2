/* A folder of one test's own, on a disk, since older kernels cannot idmap a tmpfs. */
#pragma once

#include <fcntl.h>
#include <limits.h>

#include "images/unpack/erase.h"
#include "runtime/base/file.h"

/* Just past the pool that managers give to sessions. */
#define SCRATCH_FIRST_ID 0x7ffe0000U

static char scratch_path[PATH_MAX];
static int scratch_fd = -1;

static inline int scratch_make(void **state)
{
	snprintf(scratch_path, sizeof(scratch_path), "%s/images-XXXXXX",
		 getenv("TMPDIR") ?: "/var/tmp");
	if (mkdtemp(scratch_path))
		scratch_fd = open(scratch_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return scratch_fd < 0 ? -1 : 0;
}

static inline int scratch_remove(void **state)
{
	close_fd(&scratch_fd);
	return erase_at(AT_FDCWD, scratch_path);
}

/* How many entries the folder `path` has, or -1. */
static inline int scratch_count(const char *path)
{
	AUTO_DIR DIR *dir = file_list_at(scratch_fd, path);
	int count = 0;

	while (dir && file_next_entry(dir))
		count++;
	return dir ? count : -1;
}

static inline void skip_unless_root(void)
{
	if (geteuid() == 0)
		return;
	print_message("only root can make an idmapped mount\n");
	skip();
}
