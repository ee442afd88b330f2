/*
 * A registry that took the process over could open TCP and UDP sockets on the host's network. It
 * could not reach a file or a unix socket of the host, start a program, map new code, or signal or
 * trace a process.
 */
#include "images/pull/confinement.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/syscall_filter.h"

#define MAX_MEMORY (512 * MIB)
#define MAX_FILES 64
#define MAX_COPIED (64 * MIB)

/* clang-format off */
#define IS(argument, value) { argument, UINT32_MAX, value }
/* clang-format on */

static const struct syscall_rule rules[] = {
	{ "socket", 0, { IS(0, AF_INET), IS(2, 0) } },
	{ "socket", 0, { IS(0, AF_INET6), IS(2, 0) } },
	{ "openat", 0, { { 2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY } } },
	{ "mmap", 0, { { 2, PROT_EXEC, 0 } } },
	{ "mmap2", 0, { { 2, PROT_EXEC, 0 } } },
	{ "mprotect", 0, { { 2, PROT_EXEC, 0 } } },
	{ "fcntl", 0, { IS(1, F_GETFL) } },
	{ "fcntl", 0, { IS(1, F_SETFL) } },
	{ "ioctl", 0, { IS(1, FIONREAD) } },
};

static const struct syscall_policy policy = {
	.allowed = "read write writev lseek close fstat newfstatat statx "
		   "connect shutdown getsockname getpeername getsockopt setsockopt "
		   "recvfrom recvmsg sendto sendmsg sendmmsg poll ppoll "
		   "brk munmap mremap madvise futex getrandom getpid gettid uname sysinfo "
		   "clock_gettime gettimeofday time "
		   "sigaltstack rt_sigprocmask rt_sigreturn restart_syscall exit exit_group",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

static int put_file(int root, const char *path, const char *text, struct error *err)
{
	AUTO_CLOSE int fd = openat(root, path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0)
		return error_sys(err, "cannot give the pull its %s", path);
	return 0;
}

/* `more` goes at its end. */
static int copy_file(int root, const char *path, const char *more, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool is_absent = fd < 0 && errno == ENOENT;
	size_t length;
	AUTO_FREE char *text = fd < 0 ? NULL : file_slurp(fd, MAX_COPIED, &length);
	AUTO_FREE char *both = NULL;

	if ((!text && !is_absent) || asprintf(&both, "%s\n%s", text ? text : "", more) < 0)
		return error_sys(err, "cannot read %s", path);
	return put_file(root, path, both, err);
}

/* The last `search` wins: with none, a name that the policy allowed cannot become another. */
static int furnish(int root, const char *authorities, struct error *err)
{
	umask(0);
	if (mkdirat(root, "etc", 0555) < 0)
		return error_sys(err, "cannot give the pull its /etc");
	if (copy_file(root, "/etc/hosts", "", err) < 0 ||
	    copy_file(root, "/etc/resolv.conf", "search .\n", err) < 0 ||
	    put_file(root, "/etc/host.conf", "multi on\n", err) < 0 ||
	    put_file(root, "/etc/nsswitch.conf", "hosts: files dns\n", err) < 0)
		return -1;
	return put_file(root, CONFINED_AUTHORITIES, authorities, err);
}

/* A mount that is attached nowhere: no ".." leads out of it, and it vanishes with the process. */
static int enter_own_root(const char *authorities, struct error *err)
{
	const int inert = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
	AUTO_CLOSE int tmpfs = fsopen("tmpfs", FSOPEN_CLOEXEC);

	if (tmpfs < 0 || fsconfig(tmpfs, FSCONFIG_SET_STRING, "mode", "555", 0) < 0 ||
	    fsconfig(tmpfs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return error_sys(err, "cannot make an empty filesystem");

	AUTO_CLOSE int root = fsmount(tmpfs, FSMOUNT_CLOEXEC, inert);
	if (root < 0)
		return error_sys(err, "cannot make an empty filesystem");
	if (furnish(root, authorities, err) < 0)
		return -1;
	if (fchdir(root) < 0 || chroot(".") < 0)
		return error_sys(err, "cannot enter the pull's root");
	return 0;
}

static int give_up_resources(struct error *err)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ MAX_FILES, MAX_FILES }) < 0 ||
	    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) < 0 ||
	    (!SANITIZED && setrlimit(RLIMIT_AS, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY }) < 0))
		return error_sys(err, "cannot limit the pull");
	return helper_close_log(err);
}

int confinement_enter(uid_t id, const char *authorities, struct error *err)
{
	if (enter_own_root(authorities, err) < 0 || give_up_resources(err) < 0 ||
	    capabilities_become_user(id, err) < 0)
		return -1;
	if (helper_tie_to_manager(err) < 0)
		return -1;
	return syscall_filter_enter(&policy, 1, err);
}
