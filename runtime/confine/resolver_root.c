#include "runtime/confine/resolver_root.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

/* Any folder would do as a place to build. Every host has this one. */
#define SITE "/proc"

/* Folders, since the files in them are replaced when the network changes. */
static const char *const folders[] = { "/etc", "/run/systemd/resolve", "/run/NetworkManager",
				       "/run/resolvconf", "/mnt/wsl" };

static int show(const char *path, bool is_folder)
{
	struct mount_attr inert = { .attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID |
						MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC };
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
	if (mount(path, target, NULL, MS_BIND | MS_REC, NULL) < 0)
		return -1;
	return mount_setattr(AT_FDCWD, target, AT_RECURSIVE, &inert, sizeof(inert));
}

int resolver_root_enter(struct error *err)
{
	char linked[PATH_MAX];

	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    mount("tmpfs", SITE, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=755") < 0)
		return error_sys(err, "cannot make an empty root");
	for (size_t i = 0; i < COUNT_OF(folders); i++)
		if (show(folders[i], true) < 0)
			return error_sys(err, "cannot keep %s in sight", folders[i]);
	if (realpath("/etc/resolv.conf", linked) && show(linked, false) < 0)
		return error_sys(err, "cannot keep %s in sight", linked);
	if (chroot(SITE) < 0 || chdir("/") < 0)
		return error_sys(err, "cannot enter an empty root");
	return 0;
}
