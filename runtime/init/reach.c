#include "runtime/init/reach.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/statfs.h>

#include "runtime/init/builtin.h"
#include "runtime/init/protocol.h"

bool reach_is_proc(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) < 0 || filesystem.f_type == PROC_SUPER_MAGIC;
}

/* Where /proc/self/exe leads. It has no name, so few files need the comparison. */
static bool is_own_program(const struct stat *status)
{
	struct stat program;

	return status->st_nlink == 0 && stat("/proc/self/exe", &program) == 0 &&
	       program.st_dev == status->st_dev && program.st_ino == status->st_ino;
}

int reach_open(int dir_fd, const char *name, const char *shown, int flags, struct stat *status,
	       struct error *err)
{
	AUTO_CLOSE int fd = openat(dir_fd, name, flags | O_CLOEXEC);

	if (fd < 0 || fstat(fd, status) < 0)
		return error_sys(err, "cannot open %s", shown);
	if (reach_is_proc(fd) || is_own_program(status))
		return builtin_refuse(err, EPERM,
				      "%s leads into /proc, which only commands may use", shown);
	return take_fd(&fd);
}

int reach_check_regular(const struct stat *status, const char *shown, struct error *err)
{
	if (S_ISREG(status->st_mode))
		return 0;
	if (S_ISDIR(status->st_mode))
		return builtin_refuse(err, EISDIR, "%s is a folder, not a file", shown);
	return builtin_refuse(err, ENXIO, "%s is not a regular file", shown);
}

int reach_open_regular(int dir_fd, const char *name, const char *shown, int flags,
		       struct stat *status, struct error *err)
{
	AUTO_CLOSE int look_fd = reach_open(dir_fd, name, shown, flags | O_PATH, status, err);

	if (look_fd < 0 || reach_check_regular(status, shown, err) < 0)
		return -1;

	/* The session may have put something else there meanwhile. */
	AUTO_CLOSE int fd = reach_open(dir_fd, name, shown,
				       flags | O_RDONLY | O_NONBLOCK | O_NOCTTY, status, err);
	return fd < 0 || reach_check_regular(status, shown, err) < 0 ? -1 : take_fd(&fd);
}

int reach_check_unmounted(int dir_fd, const char *name, const char *shown, struct error *err)
{
	struct statx status;

	if (statx(dir_fd, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE, &status) < 0)
		return error_sys(err, "cannot examine %s", shown);
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
		return builtin_refuse(err, EBUSY, "%s is a mount point", shown);
	return 0;
}

int reach_check_depth(int depth, struct error *err)
{
	if (depth <= REACH_MAX_DEPTH)
		return 0;
	return builtin_refuse(err, ENAMETOOLONG, "the tree is more than %d folders deep",
			      REACH_MAX_DEPTH);
}

int reach_pour(int fd, off_t size, const char *shown,
	       int (*take)(void *context, const void *data, size_t length, struct error *err),
	       void *context, struct error *err)
{
	static char data[EXEC_CHUNK_SIZE];

	for (ssize_t length; size > 0; size -= length) {
		length = read(fd, data, MIN((size_t)size, sizeof(data)));
		if (length < 0)
			return error_sys(err, "cannot read %s", shown);
		if (length == 0)
			return builtin_refuse(err, ESTALE, "%s shrank as it was read", shown);
		if (take(context, data, length, err) < 0)
			return -1;
	}
	return 0;
}
