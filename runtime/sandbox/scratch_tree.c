#include "runtime/sandbox/scratch_tree.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

const char *const scratch_tree_folders[] = { "scratch", "tmp", "var/tmp", "dev/shm", NULL };

/* It does not ask a network filesystem, which might never answer. */
static int device_of(int fd, dev_t *device)
{
	struct statx status;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0)
		return -1;
	*device = makedev(status.stx_dev_major, status.stx_dev_minor);
	return 0;
}

int scratch_tree_open_folder(int root_fd, const char *path, const char *like)
{
	AUTO_CLOSE int like_fd = file_open_in_root(root_fd, like, O_PATH | O_DIRECTORY, 0);
	AUTO_CLOSE int fd =
		like_fd < 0 ? -1 : file_open_in_root(root_fd, path, O_PATH | O_DIRECTORY, 0);
	dev_t found, expected;

	if (device_of(fd, &found) < 0 || device_of(like_fd, &expected) < 0)
		return -1;
	if (found == expected)
		return scratch_tree_open_child(fd, ".", O_RDONLY | O_DIRECTORY);
	errno = EXDEV;
	return -1;
}

int scratch_tree_open_child(int dir_fd, const char *name, int flags)
{
	struct open_how how = {
		.flags = flags | O_NOFOLLOW | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK),
		.resolve = RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS,
	};

	return syscall(SYS_openat2, dir_fd, name, &how, sizeof(how));
}

int scratch_tree_next_extent(int fd, off_t size, struct extent *extent)
{
	off_t start = lseek(fd, extent->end, SEEK_DATA);
	off_t end = start < 0 ? -1 : lseek(fd, start, SEEK_HOLE);

	if (end < 0)
		return errno == ENXIO ? 0 : -1;
	if (start >= size || end <= start)
		return 0;
	*extent = (struct extent){ start, MIN(end, size) };
	return 1;
}

int scratch_tree_visit_attributes(int fd,
				  int (*visit)(void *context, const char *name, const void *value,
					       size_t size),
				  void *context)
{
	char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
	ssize_t length = flistxattr(fd, names, sizeof(names));

	if (length < 0)
		return errno == ENOTSUP ? 0 : -1;
	for (const char *name = names; name < names + length; name += strlen(name) + 1) {
		if (!text_starts_with(name, "user."))
			continue;

		ssize_t size = fgetxattr(fd, name, value, sizeof(value));
		if (size < 0 || visit(context, name, value, size) < 0)
			return -1;
	}
	return 0;
}
