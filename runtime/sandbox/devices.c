#include "runtime/sandbox/devices.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "runtime/confine/privilege.h"
#include "runtime/sandbox/mount.h"

#define TTY_GROUP 5
#define DEVICES (MOUNT_INERT & ~MOUNT_ATTR_NODEV)

/* Terminals come from one pool for the whole host. */
#define MAX_TERMINALS "128"

static const struct {
	const char *path;
	mode_t mode;
	unsigned major, minor;
	const char *link;
} entries[] = {
	{ "dev", .mode = S_IFDIR | 0755 },
	{ "dev/pts", .mode = S_IFDIR | 0755 },
	{ "dev/shm", .mode = S_IFDIR | 01777 },
	{ "dev/null", .mode = S_IFCHR | 0666, 1, 3 },
	{ "dev/zero", .mode = S_IFCHR | 0666, 1, 5 },
	{ "dev/full", .mode = S_IFCHR | 0666, 1, 7 },
	{ "dev/random", .mode = S_IFCHR | 0666, 1, 8 },
	{ "dev/urandom", .mode = S_IFCHR | 0666, 1, 9 },
	{ "dev/tty", .mode = S_IFCHR | 0666, 5, 0 },
	{ "dev/ptmx", .link = "pts/ptmx" },
	{ "dev/fd", .link = "/proc/self/fd" },
	{ "dev/stdin", .link = "/proc/self/fd/0" },
	{ "dev/stdout", .link = "/proc/self/fd/1" },
	{ "dev/stderr", .link = "/proc/self/fd/2" },
};

/* Only real root can make a device. The host's own are not the user's, so cannot be changed. */
static int borrow_device(int scratch_fd, const char *path)
{
	char source[32];

	snprintf(source, sizeof(source), "/%s", path);
	if (mknodat(scratch_fd, path, S_IFREG | 0666, 0) < 0)
		return -1;
	return mount_bind(AT_FDCWD, source, scratch_fd, path, DEVICES);
}

static int make_entry(int scratch_fd, size_t i)
{
	if (entries[i].link)
		return symlinkat(entries[i].link, scratch_fd, entries[i].path);
	if (S_ISDIR(entries[i].mode))
		return mkdirat(scratch_fd, entries[i].path, entries[i].mode & ALLPERMS);
	if (privilege_held()->rootless)
		return borrow_device(scratch_fd, entries[i].path);
	return mknodat(scratch_fd, entries[i].path, entries[i].mode,
		       makedev(entries[i].major, entries[i].minor));
}

static int mount_terminals(int root_fd, uid_t first_id)
{
	char group[16];
	const char *options[] = {
		"ptmxmode", "0666", "mode", "0620", "gid", group, "max", MAX_TERMINALS, NULL,
	};

	snprintf(group, sizeof(group), "%u",
		 privilege_held()->single_id ? 0 : first_id + TTY_GROUP);

	AUTO_CLOSE int fd = mount_new("devpts", options, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC);
	return fd < 0 ? -1 : mount_attach(fd, root_fd, "dev/pts");
}

int devices_mount(int scratch_fd, int root_fd, uid_t first_id, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(entries); i++)
		if (make_entry(scratch_fd, i) < 0)
			return error_sys(err, "cannot make /%s", entries[i].path);

	AUTO_CLOSE int dev_fd = mount_clone(scratch_fd, "dev", AT_RECURSIVE, DEVICES);
	if (dev_fd < 0 || mount_attach(dev_fd, root_fd, "dev") < 0 ||
	    mount_bind(scratch_fd, "dev/shm", root_fd, "dev/shm", MOUNT_PLAIN) < 0 ||
	    mount_terminals(root_fd, first_id) < 0)
		return error_sys(err, "cannot mount /dev");
	return 0;
}
