#include "runtime/sandbox/procfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/sandbox/mount.h"

/*
 * A session's root is not the host's, so file modes already keep it from most of these. The cover
 * is a second lock, and the only one on what any user may read.
 */
static const char *const hidden[] = {
	"acpi",  "asound",    "bus",        "cmdline",       "interrupts", "irq",
	"kcore", "key-users", "keys",       "latency_stats", "kallsyms",   "sched_debug",
	"scsi",  "modules",   "timer_list", "sysrq-trigger",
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

static int hide(int proc_fd, int scratch_fd, const char *name)
{
	struct stat status;

	if (fstatat(proc_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	return mount_bind(scratch_fd, S_ISDIR(status.st_mode) ? "empty" : "dev/null", proc_fd, name,
			  MOUNT_INERT & ~MOUNT_ATTR_NODEV);
}

int procfs_mount(int proc_fd, int scratch_fd, int root_fd, struct error *err)
{
	if (mkdirat(scratch_fd, "empty", 0555) < 0 || mount_attach(proc_fd, root_fd, "proc") < 0 ||
	    mount_bind(proc_fd, "sys", proc_fd, "sys", MOUNT_INERT) < 0)
		return error_sys(err, "cannot mount /proc");
	for (size_t i = 0; i < COUNT_OF(hidden); i++)
		if (hide(proc_fd, scratch_fd, hidden[i]) < 0)
			return error_sys(err, "cannot cover /proc/%s", hidden[i]);
	return 0;
}

int procfs_seal(int proc_fd, struct error *err)
{
	AUTO_DIR DIR *dir = file_list_at(proc_fd, ".");

	if (!dir)
		return error_sys(err, "cannot list /proc");
	for (struct dirent *entry; (entry = file_next_entry(dir));)
		if (entry->d_type != DT_LNK && !isdigit((unsigned char)entry->d_name[0]) &&
		    mount_bind(proc_fd, entry->d_name, proc_fd, entry->d_name,
			       MOUNT_INERT & ~MOUNT_ATTR_NODEV) < 0)
			return error_sys(err, "cannot make /proc/%s read-only", entry->d_name);
	return 0;
}
