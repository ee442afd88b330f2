#include "runtime/sandbox/host_tree.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statfs.h>

#include "runtime/base/path.h"
#include "runtime/confine/privilege.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/mount.h"
#include "runtime/sandbox/mount_point.h"
#include "runtime/sandbox/mount_source.h"
#include "runtime/sandbox/setuid_scan.h"

static int refuse_state_directory(int source_fd, const struct host_tree_options *options,
				  struct error *err)
{
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "self/fd/%d", source_fd);
	if (readlinkat(options->proc_fd, link, path, sizeof(path) - 1) < 0)
		return error_sys(err, "cannot resolve it");
	if (!path_is_within(options->state_path, path) &&
	    !path_is_within(path, options->state_path))
		return 0;
	error_set(err, ERROR_FORBIDDEN, "it would show the manager's state in %s",
		  options->state_path);
	return error_remedy(err,
			    "mount a narrower folder, or keep the state elsewhere with --root");
}

static int open_source(const struct environment *environment, const struct host_mount *mount,
		       struct stat *status, struct error *err)
{
	AUTO_CLOSE int fd = mount_source_open(environment, mount->source, err);

	if (fd < 0)
		return -1;
	if (fstat(fd, status) < 0)
		return error_sys(err, "cannot examine it");
	if (S_ISDIR(status->st_mode) || (S_ISREG(status->st_mode) && mount->mode != MOUNT_COW))
		return take_fd(&fd);
	if (S_ISREG(status->st_mode)) {
		error_set(err, ERROR_INVALID, "cow needs a folder");
		return error_remedy(err, "mount the folder that holds the file");
	}
	return error_set(err, ERROR_INVALID, "it is neither a file nor a folder");
}

/* mount_point.c takes every writable overlay for the session's own. */
static int refuse_writable_overlay(const struct host_tree *tree, const struct host_mount *mount,
				   struct error *err)
{
	struct statfs filesystem;

	if (fstatfs(tree->fd, &filesystem) < 0)
		return error_sys(err, "cannot examine it");
	if (mount->mode != MOUNT_RW || filesystem.f_type != OVERLAYFS_SUPER_MAGIC)
		return 0;
	error_set(err, ERROR_UNSUPPORTED, "it is on an overlay filesystem");
	return error_remedy(err, "mount it ro or cow, or use a folder on another filesystem");
}

static int map_owner(const struct host_tree *tree, const struct host_mount *mount,
		     const struct host_tree_options *options, struct error *err)
{
	struct id_map map = { .uid = tree->status.st_uid,
			      .gid = tree->status.st_gid,
			      .host_id = options->first_id,
			      .count = 1 };
	AUTO_CLOSE int userns_fd = user_namespace_create(options->proc_fd, &map, err);

	if (userns_fd < 0)
		return -1;
	if (user_namespace_map_mount(userns_fd, tree->fd, err) == 0)
		return 0;

	/* Unmapped, the session reads only what every user may: less, never more. */
	return mount->mode == MOUNT_RO && err->code == ERROR_UNSUPPORTED ? 0 : -1;
}

bool host_tree_writes_as_root(const struct host_tree *tree, const struct host_mount *mount)
{
	/* A rootless session writes as its user, whoever owns the folder. */
	return mount->mode == MOUNT_RW &&
	       (privilege_held()->rootless || tree->status.st_uid == 0 || tree->status.st_gid == 0);
}

int host_tree_open(struct host_tree *tree, const struct host_mount *mount,
		   const struct host_tree_options *options, struct error *err)
{
	AUTO_CLOSE int source_fd = open_source(options->environment, mount, &tree->status, err);

	if (source_fd < 0 || refuse_state_directory(source_fd, options, err) < 0)
		return -1;
	if (host_tree_writes_as_root(tree, mount) &&
	    setuid_scan(source_fd, options->proc_fd, mount->source, err) < 0)
		return -1;

	/* An overlay does not show the mounts below its layer. */
	tree->fd = mount_clone(source_fd, "", mount->mode == MOUNT_COW ? 0 : AT_RECURSIVE,
			       MOUNT_PLAIN | (mount->mode == MOUNT_RW ? 0 : MOUNT_ATTR_RDONLY));
	if (tree->fd < 0)
		return error_sys(err, "cannot copy its mount");
	if (privilege_held()->rootless)
		return refuse_writable_overlay(tree, mount, err);
	return map_owner(tree, mount, options, err);
}

static int open_copy_on_write(const struct host_tree *tree, struct error *err)
{
	char lower[32], upper[32], work[32];

	snprintf(lower, sizeof(lower), "lower-%d", tree->fd);
	snprintf(upper, sizeof(upper), "upper-%d", tree->fd);
	snprintf(work, sizeof(work), "work-%d", tree->fd);
	if (mkdir(lower, 0700) < 0 || mkdir(work, 0700) < 0 ||
	    mkdir(upper, tree->status.st_mode & ALLPERMS) < 0 ||
	    mount_attach(tree->fd, AT_FDCWD, lower) < 0)
		return error_sys(err, "cannot make its layers");

	int fd = mount_new_overlay(lower, upper, work);
	return fd < 0 ? error_sys(err, "cannot make an overlay of it") : fd;
}

int host_tree_attach(const struct host_tree *tree, const struct host_mount *mount, int root_fd,
		     struct error *err)
{
	AUTO_CLOSE int overlay_fd = -1;
	AUTO_CLOSE int target_fd =
		mount_point_open(root_fd, mount->target, S_ISDIR(tree->status.st_mode), err);

	if (target_fd < 0)
		return -1;
	if (mount->mode == MOUNT_COW) {
		overlay_fd = open_copy_on_write(tree, err);
		if (overlay_fd < 0)
			return -1;
	}
	if (mount_attach(mount->mode == MOUNT_COW ? overlay_fd : tree->fd, target_fd, "") < 0)
		return error_sys(err, "cannot attach it");
	return 0;
}
