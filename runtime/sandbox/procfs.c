#include "runtime/sandbox/procfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/mount.h"

/*
 * All else is covered, whatever a kernel adds. It describes the host, and with that the other
 * sessions: `locks` has their ids, and `diskstats` and `fs` what they do on their volumes.
 */
static const char *const shown[] = {
	"cpuinfo", "filesystems", "loadavg", "meminfo", "stat",
	"sys",     "sysvipc",     "uptime",  "version", "vmstat",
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

int procfs_mount(int proc_fd, int scratch_fd, int root_fd, struct error *err)
{
	AUTO_DIR DIR *dir = file_list_at(proc_fd, ".");
	const struct dirent *entry;

	if (!dir || mkdirat(scratch_fd, "empty", 0555) < 0 ||
	    mount_attach(proc_fd, root_fd, "proc") < 0 ||
	    mount_bind(proc_fd, "sys", proc_fd, "sys", MOUNT_INERT) < 0)
		return error_sys(err, "cannot mount /proc");
	while (errno = 0, (entry = file_next_entry(dir)))
		if (!is_of_a_process(entry) && !is_shown(entry->d_name) &&
		    mount_bind(scratch_fd, entry->d_type == DT_DIR ? "empty" : "dev/null", proc_fd,
			       entry->d_name, MOUNT_INERT & ~MOUNT_ATTR_NODEV) < 0)
			return error_sys(err, "cannot cover /proc/%s", entry->d_name);
	return errno ? error_sys(err, "cannot list /proc") : 0;
}

int procfs_seal(int proc_fd, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		if (mount_bind(proc_fd, shown[i], proc_fd, shown[i], MOUNT_INERT) < 0 &&
		    errno != ENOENT)
			return error_sys(err, "cannot make /proc/%s read-only", shown[i]);
	return 0;
}
