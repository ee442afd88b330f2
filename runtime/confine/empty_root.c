#include "runtime/confine/empty_root.h"

#include <sys/mount.h>

/* A mount that is attached nowhere: no ".." leads out of it, and it vanishes with the process. */
int empty_root_mount(struct error *err)
{
	const int inert =
		MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
	AUTO_CLOSE int tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (tmpfs < 0 || fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return error_sys(err, "cannot make an empty filesystem");

	int root = fsmount(tmpfs, FSMOUNT_CLOEXEC, inert);
	return root < 0 ? error_sys(err, "cannot make an empty root") : root;
}

int empty_root_enter(struct error *err)
{
	AUTO_CLOSE int root = empty_root_mount(err);

	if (root < 0)
		return -1;
	if (fchdir(root) < 0 || chroot(".") < 0)
		return error_sys(err, "cannot enter an empty root");
	return 0;
}
