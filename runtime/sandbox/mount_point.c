#include "runtime/sandbox/mount_point.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/sandbox/mount.h"

/* Returns 1 or 0. A host's overlay cannot be idmapped, so a writable one is the session's own. */
static int writes_go_to_scratch(int dir_fd, const char *path, struct error *err)
{
	struct stat folder, scratch;
	struct statfs filesystem;

	if (fstat(dir_fd, &folder) < 0 || stat(".", &scratch) < 0 ||
	    fstatfs(dir_fd, &filesystem) < 0)
		return error_sys(err, "cannot examine %s", path);
	return folder.st_dev == scratch.st_dev || filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* `name` is the last component of `path`, whose folder is `parent_fd`. */
static int open_or_make(int root_fd, int parent_fd, const char *path, const char *name,
			bool is_folder, struct error *err)
{
	int fd = file_open_in_root(root_fd, path, O_PATH, 0);

	if (fd < 0 && errno == ENOENT) {
		int in_scratch = writes_go_to_scratch(parent_fd, path, err);

		if (in_scratch < 0)
			return -1;
		if (!in_scratch) {
			error_set(err, ERROR_INVALID, "%s does not exist, and is in another mount",
				  path);
			return error_remedy(err, "make it in that mount's source first");
		}
		if ((is_folder ? mkdirat(parent_fd, name, 0755)
			       : mknodat(parent_fd, name, S_IFREG | 0644, 0)) == 0)
			fd = file_open_in_root(root_fd, path, O_PATH, 0);
	}
	if (fd >= 0)
		return fd;
	if (error_is_shortage(errno))
		return error_sys(err, "cannot make %s", path);
	error_set(err, ERROR_INVALID, "cannot make %s: %s", path,
		  errno == EEXIST ? "it is a link that leads nowhere" : strerror(errno));
	return error_remedy(err, "choose another target");
}

static int check_kind(int root_fd, int fd, const char *path, bool is_folder, struct error *err)
{
	struct stat root, target;

	if (fstat(root_fd, &root) < 0 || fstat(fd, &target) < 0)
		return error_sys(err, "cannot examine %s", path);
	if (target.st_dev == root.st_dev && target.st_ino == root.st_ino)
		error_set(err, ERROR_INVALID, "%s is a link to / in the session", path);
	else if (S_ISDIR(target.st_mode) != is_folder)
		error_set(err, ERROR_INVALID, "%s is a %s in the session, and the source is not",
			  path, is_folder ? "file" : "folder");
	else
		return 0;
	return error_remedy(err, "choose another target");
}

/*
 * A mount point cannot be renamed, but a plain folder above it can, and another be put in its
 * place. So in a host's folder, each step on the way to a mount becomes a mount point too.
 */
static int pin(int *fd, const char *path, struct error *err)
{
	int in_scratch = writes_go_to_scratch(*fd, path, err);
	struct statx status;

	if (in_scratch != 0)
		return in_scratch < 0 ? -1 : 0;
	if (statx(*fd, "", AT_EMPTY_PATH, STATX_TYPE, &status) < 0)
		return error_sys(err, "cannot examine %s", path);
	if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT || !S_ISDIR(status.stx_mode))
		return 0;

	int copy_fd = mount_clone(*fd, "", AT_RECURSIVE, MOUNT_PLAIN);
	if (copy_fd < 0 || mount_attach(copy_fd, *fd, "") < 0) {
		close_fd(&copy_fd);
		return error_sys(err, "cannot hold %s in place", path);
	}
	close(*fd);
	*fd = copy_fd;
	return 0;
}

int mount_point_open(int root_fd, const char *path, bool is_folder, struct error *err)
{
	char prefix[PATH_MAX];
	AUTO_CLOSE int fd = -1;

	if (!text_copy(prefix, sizeof(prefix), path))
		return error_set(err, ERROR_INVALID, "the target's path is too long");
	for (char *name = prefix + 1, *slash = prefix; slash; name = slash ? slash + 1 : NULL) {
		AUTO_CLOSE int parent_fd = take_fd(&fd);

		slash = strchr(name, '/');
		if (slash)
			*slash = '\0';
		fd = open_or_make(root_fd, parent_fd < 0 ? root_fd : parent_fd, prefix, name,
				  slash || is_folder, err);
		if (fd < 0 || (slash && pin(&fd, prefix, err) < 0))
			return -1;
		if (slash)
			*slash = '/';
	}
	return check_kind(root_fd, fd, path, is_folder, err) < 0 ? -1 : take_fd(&fd);
}

int mount_point_force_folder(int dir_fd, const char *name, mode_t mode)
{
	struct stat status;

	if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
		if (S_ISDIR(status.st_mode))
			return 0;
		if (unlinkat(dir_fd, name, 0) < 0)
			return -1;
	} else if (errno != ENOENT) {
		return -1;
	}
	return mkdirat(dir_fd, name, mode);
}
