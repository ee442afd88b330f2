#include "runtime/confine/small_root.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "runtime/base/file.h"

/* Mounts need a root that is attached. Any folder would do, and every host has this one. */
#define SITE "/proc"

/* Folders, since the files in them are replaced when the network changes. */
static const char *const resolver_folders[] = { "/etc", "/run/systemd/resolve",
						"/run/NetworkManager", "/run/resolvconf",
						"/mnt/wsl" };

/* A mount that is attached nowhere: no ".." leads out of it, and it vanishes with the process. */
static int make_empty(struct error *err)
{
	AUTO_CLOSE int tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);
	int root = -1;

	umask(0);
	if (tmpfs >= 0 && fsconfig(tmpfs, FSCONFIG_SET_STRING, "mode", "555", 0) == 0 &&
	    fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		root = fsmount(tmpfs, FSMOUNT_CLOEXEC, 0);
	return root < 0 ? error_sys(err, "cannot make an empty root") : root;
}

static int seal_and_enter(int root, struct error *err)
{
	struct mount_attr inert = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID |
						MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC };

	if (mount_setattr(root, "", AT_EMPTY_PATH | AT_RECURSIVE, &inert, sizeof(inert)) < 0 ||
	    fchdir(root) < 0 || chroot(".") < 0)
		return error_sys(err, "cannot enter the root of %s", program_invocation_short_name);
	return 0;
}

static int put_file(int root, const struct small_root_file *file)
{
	if (mkdirat(root, "etc", 0555) < 0 && errno != EEXIST)
		return -1;

	AUTO_CLOSE int fd =
		openat(root, file->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	return fd < 0 ? -1 : file_write_all(fd, file->text, strlen(file->text));
}

int small_root_enter(const struct small_root_file *files, size_t count, struct error *err)
{
	AUTO_CLOSE int root = make_empty(err);

	if (root < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (put_file(root, &files[i]) < 0)
			return error_sys(err, "cannot give %s its %s",
					 program_invocation_short_name, files[i].path);
	return seal_and_enter(root, err);
}

static int show(const char *path, bool is_folder)
{
	char target[sizeof(SITE) + PATH_MAX];

	snprintf(target, sizeof(target), SITE "%s", path);
	if (access(path, F_OK) < 0 || access(target, F_OK) == 0)
		return 0;
	for (char *slash = target + strlen(SITE); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(target, 0755);
		*slash = '/';
	}
	if (is_folder ? mkdir(target, 0755) < 0 : mknod(target, S_IFREG | 0644, 0) < 0)
		return -1;
	return mount(path, target, NULL, MS_BIND | MS_REC, NULL);
}

int small_root_enter_for_resolver(struct error *err)
{
	AUTO_CLOSE int root = make_empty(err);
	char linked[PATH_MAX];

	if (root < 0)
		return -1;
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    move_mount(root, "", AT_FDCWD, SITE, MOVE_MOUNT_F_EMPTY_PATH) < 0)
		return error_sys(err, "cannot mount an empty root");
	for (size_t i = 0; i < COUNT_OF(resolver_folders); i++)
		if (show(resolver_folders[i], true) < 0)
			return error_sys(err, "cannot keep %s in sight", resolver_folders[i]);
	if (realpath("/etc/resolv.conf", linked) && show(linked, false) < 0)
		return error_sys(err, "cannot keep %s in sight", linked);
	return seal_and_enter(root, err);
}
