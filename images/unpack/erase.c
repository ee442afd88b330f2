/*
 * Links let an archive build a tree far deeper than its paths, so neither the stack nor the open
 * descriptors may grow with depth. A directory that lies too deep is moved to the top, where the
 * next pass finds it. Passes repeat until the top is empty, which also covers the last file of an
 * unpacker that was just killed.
 */
#include "images/unpack/erase.h"

#include <fcntl.h>

#include "runtime/base/file.h"

#define MAX_OPEN_DIRECTORIES 32

struct eraser {
	int top_fd;
	unsigned long hoisted;
};

static int hoist(struct eraser *eraser, int dir_fd, const char *name)
{
	for (;;) {
		char fresh[32];

		snprintf(fresh, sizeof(fresh), "deep-%lu", eraser->hoisted++);
		if (renameat2(dir_fd, name, eraser->top_fd, fresh, RENAME_NOREPLACE) == 0)
			return 0;
		if (errno != EEXIST)
			return errno == ENOENT ? 0 : -1;
	}
}

static int erase_entry(struct eraser *eraser, int dir_fd, const char *name, unsigned depth);

static int erase_contents(struct eraser *eraser, int dir_fd, const char *name, unsigned depth)
{
	AUTO_DIR DIR *dir = file_list_at(dir_fd, name);

	if (!dir)
		return errno == ENOENT ? 0 : -1;
	if (depth == 0)
		eraser->top_fd = dirfd(dir);
	for (struct dirent *entry; (entry = file_next_entry(dir));)
		if (erase_entry(eraser, dirfd(dir), entry->d_name, depth + 1) < 0)
			return -1;
	return errno ? -1 : 0;
}

static int erase_entry(struct eraser *eraser, int dir_fd, const char *name, unsigned depth)
{
	if (unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (depth == MAX_OPEN_DIRECTORIES)
		return hoist(eraser, dir_fd, name);
	do {
		if (erase_contents(eraser, dir_fd, name, depth) < 0)
			return -1;
		if (unlinkat(dir_fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
			return 0;
	} while (errno == ENOTEMPTY);
	return -1;
}

int erase_at(int dir_fd, const char *name)
{
	return erase_entry(&(struct eraser){ .top_fd = -1 }, dir_fd, name, 0);
}
