#include "runtime/sandbox/mount.h"

#include <fcntl.h>

#include "runtime/confine/privilege.h"

int mount_new(const char *type, const char *const *options, unsigned attributes)
{
	AUTO_CLOSE int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_SET_STRING, "source", type, 0) < 0)
		return -1;
	for (; options && *options; options += 2)
		if (fsconfig(context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			     options[0], options[1], 0) < 0)
			return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, attributes);
}

int mount_new_overlay(const char *lower, const char *upper, const char *work)
{
	/* dpkg and npm rename directories, which needs redirect_dir, and that needs real root. */
	const bool rootless = privilege_held()->rootless;
	const char *key = rootless ? "userxattr" : "redirect_dir", *value = rootless ? NULL : "on";
	const char *options[] = {
		"lowerdir", lower,   "upperdir", upper,      "workdir", work, key,
		value,      "index", "off",      "metacopy", "off",     NULL,
	};

	return mount_new("overlay", options, MOUNT_PLAIN);
}

int mount_clone(int dir_fd, const char *path, int flags, unsigned attributes)
{
	struct mount_attr attr = { .attr_set = attributes, .propagation = MS_PRIVATE };
	AUTO_CLOSE int fd = open_tree(dir_fd, path,
				      OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH |
					      AT_SYMLINK_NOFOLLOW | flags);

	if (fd < 0 || mount_setattr(fd, "", AT_EMPTY_PATH | flags, &attr, sizeof(attr)) < 0)
		return -1;
	return take_fd(&fd);
}

int mount_attach(int tree_fd, int dir_fd, const char *path)
{
	return move_mount(tree_fd, "", dir_fd, path,
			  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
}

int mount_bind(int from_fd, const char *from, int to_fd, const char *to, unsigned attributes)
{
	AUTO_CLOSE int fd = mount_clone(from_fd, from, 0, attributes);

	return fd < 0 ? -1 : mount_attach(fd, to_fd, to);
}

int mount_make_read_only(int tree_fd)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_RDONLY };

	return mount_setattr(tree_fd, "", AT_EMPTY_PATH, &attr, sizeof(attr));
}
