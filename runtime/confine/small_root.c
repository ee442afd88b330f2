#include "runtime/confine/small_root.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "runtime/base/file.h"

static int put_file(int root, const struct small_root_file *file, struct error *err)
{
	AUTO_CLOSE int fd =
		openat(root, file->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	if (fd < 0 || file_write_all(fd, file->text, strlen(file->text)) < 0)
		return error_sys(err, "cannot give %s its %s", program_invocation_short_name,
				 file->path);
	return 0;
}

/* A mount that is attached nowhere: no ".." leads out of it, and it vanishes with the process. */
int small_root_enter(const struct small_root_file *files, size_t count, struct error *err)
{
	const int inert = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
	AUTO_CLOSE int tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (tmpfs < 0 || fsconfig(tmpfs, FSCONFIG_SET_STRING, "mode", "555", 0) < 0 ||
	    fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return error_sys(err, "cannot make an empty filesystem");

	AUTO_CLOSE int root = fsmount(tmpfs, FSMOUNT_CLOEXEC, inert);
	umask(0);
	if (root < 0 || mkdirat(root, "etc", 0555) < 0)
		return error_sys(err, "cannot make an empty filesystem");
	for (size_t i = 0; i < count; i++)
		if (put_file(root, &files[i], err) < 0)
			return -1;
	if (fchdir(root) < 0 || chroot(".") < 0)
		return error_sys(err, "cannot enter the root of %s", program_invocation_short_name);
	return 0;
}
