#include "runtime/sandbox/procfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/mount.h"

/*
 * All else is covered, whatever a kernel adds. It describes the host, and with that the other
 * sessions: `locks` has their ids, and `diskstats` and `fs` what they do on their volumes.
 */
static const char *const shown[] = {
	"buddyinfo",   "consoles", "cpuinfo", "crypto",  "devices", "dma",    "execdomains",
	"filesystems", "iomem",    "ioports", "loadavg", "meminfo", "misc",   "softirqs",
	"stat",        "sys",      "sysvipc", "uptime",  "version", "vmstat", "zoneinfo",
};

int procfs_open(struct error *err)
{
	int fd = mount_new("proc", NULL, MOUNT_PLAIN | MOUNT_ATTR_NOEXEC);

	if (fd < 0) {
		error_sys(err, "cannot mount /proc for the session");
		return error_remedy(err, "run `sessionctl doctor`");
	}
	return fd;
}

static bool is_shown(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (strcmp(name, shown[i]) == 0)
			return true;
	return false;
}

/* The links lead into a process's folder. */
static bool is_of_a_process(const struct dirent *entry)
{
	return entry->d_type == DT_LNK || isdigit((unsigned char)entry->d_name[0]);
}

/* Returns 1 or 0. A cover costs each session 1.5 KiB, and what only real root reads needs none. */
static int needs_cover(int proc_fd, const char *name, bool real_root)
{
	struct stat status;

	if (is_shown(name))
		return 0;
	if (real_root)
		return 1;
	if (fstatat(proc_fd, name, &status, 0) < 0)
		return -1;
	return status.st_mode != (S_IFREG | S_IRUSR);
}

static int cover(int proc_fd, int scratch_fd, const struct dirent *entry, bool real_root)
{
	const char *name = entry->d_name;
	int needed = needs_cover(proc_fd, name, real_root);

	if (needed < 0)
		return -1;
	if (needed)
		return mount_bind(scratch_fd, entry->d_type == DT_DIR ? "empty" : "dev/null",
				  proc_fd, name, MOUNT_INERT & ~MOUNT_ATTR_NODEV);
	if (real_root || strcmp(name, "sys") == 0)
		return mount_bind(proc_fd, name, proc_fd, name, MOUNT_INERT);
	return 0;
}

int procfs_mount(int proc_fd, int scratch_fd, int root_fd, bool real_root, struct error *err)
{
	AUTO_DIR DIR *dir = file_list_at(proc_fd, ".");
	const struct dirent *entry;

	if (!dir || mkdirat(scratch_fd, "empty", 0555) < 0 ||
	    mount_attach(proc_fd, root_fd, "proc") < 0)
		return error_sys(err, "cannot mount /proc");
	while ((entry = file_next_entry(dir)))
		if (!is_of_a_process(entry) && cover(proc_fd, scratch_fd, entry, real_root) < 0)
			return error_sys(err, "cannot cover /proc/%s", entry->d_name);
	return errno ? error_sys(err, "cannot list /proc") : 0;
}
