#include "runtime/confine/user_namespace.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/confine/id_range.h"
#include "runtime/confine/privilege.h"

#define FOUNDER "the user namespace's first process"

struct founder {
	uid_t owner;
	int errnum;
};

/*
 * A namespace needs a process to found it. This one shares our memory and descriptors and exits
 * at once, which is far cheaper than a fork; its zombie keeps the namespace until it is reaped.
 * It makes raw calls only, since the C library's state is the parent's.
 */
__attribute__((no_sanitize("address"))) static int found_namespace(void *argument)
{
	struct founder *founder = argument;

	/* Keeping the capabilities passes distributions' limits on unprivileged namespaces. */
	if (syscall(SYS_prctl, PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0) < 0 ||
	    syscall(SYS_setresuid, -1, founder->owner, -1) < 0 ||
	    syscall(SYS_unshare, CLONE_NEWUSER) < 0)
		founder->errnum = errno;
	return 0;
}

static int write_map(int proc_fd, pid_t pid, const char *file, unsigned first,
		     const struct id_map *map)
{
	char path[64], line[64];

	snprintf(path, sizeof(path), "%d/%s", pid, file);

	/* No line may span two of the parent's. */
	if (!privilege_held()->rootless)
		snprintf(line, sizeof(line), "%u %u %u\n", first, map->host_id, map->count);
	else if (privilege_held()->single_id || map->count == 1)
		snprintf(line, sizeof(line), "%u 0 1\n", first);
	else
		snprintf(line, sizeof(line), "0 0 1\n1 1 %d\n", ID_RANGE_SIZE - 1);
	return file_write_at(proc_fd, path, line);
}

static int map_and_open(int proc_fd, pid_t pid, const struct id_map *map, struct error *err)
{
	char path[64];

	if (write_map(proc_fd, pid, "uid_map", map->uid, map) < 0 ||
	    write_map(proc_fd, pid, "gid_map", map->gid, map) < 0) {
		error_sys(err, "cannot map ids to %u and up", map->host_id);
		return error_remedy(err, "run the manager as the host's real root");
	}
	snprintf(path, sizeof(path), "%d/ns/user", pid);

	int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? error_sys(err, "cannot open the new user namespace") : fd;
}

static int explain_refusal(struct error *err)
{
	error_sys(err, "cannot create a user namespace");
	if (err->errnum != ENOSPC)
		return error_remedy(err, "run `sessionctl doctor`");
	error_set(err, ERROR_UNAVAILABLE, "this host's limit on namespaces is reached");
	return error_remedy(err,
			    "raise the sysctl user.max_user_namespaces, or destroy some sessions");
}

__attribute__((no_sanitize("address"))) static int await_death(void *parent)
{
	syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
	while (syscall(SYS_getppid) == *(pid_t *)parent)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

/* A zombie's files in /proc are real root's, so this founder lives until it has been mapped. */
static int create_rootless(int proc_fd, const struct id_map *map, struct error *err)
{
	_Alignas(16) char stack[16384];
	const int flags = CLONE_VM | CLONE_FILES | CLONE_NEWUSER;
	pid_t self = getpid();
	pid_t pid = clone(await_death, stack + sizeof(stack), flags | SIGCHLD, &self);

	if (pid < 0)
		return errno == EAGAIN ? error_fork(err, FOUNDER) : explain_refusal(err);

	int fd = map_and_open(proc_fd, pid, map, err);
	kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return fd;
}

static int create_as_root(int proc_fd, const struct id_map *map, struct error *err)
{
	_Alignas(16) char stack[16384];
	struct founder founder = { .owner = map->host_id };
	pid_t pid = clone(found_namespace, stack + sizeof(stack),
			  CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, &founder);
	if (pid < 0)
		return error_fork(err, FOUNDER);

	errno = founder.errnum;
	int fd = founder.errnum ? explain_refusal(err) : map_and_open(proc_fd, pid, map, err);
	waitpid(pid, NULL, 0);
	return fd;
}

int user_namespace_create(int proc_fd, const struct id_map *map, struct error *err)
{
	return (privilege_held()->rootless ? create_rootless : create_as_root)(proc_fd, map, err);
}

int user_namespace_enter(int userns_fd, struct error *err)
{
	if (setns(userns_fd, CLONE_NEWUSER) < 0 ||
	    (!privilege_held()->single_id && setgroups(0, NULL) < 0) || setresgid(0, 0, 0) < 0 ||
	    setresuid(0, 0, 0) < 0)
		return error_sys(err, "cannot enter the user namespace");
	return 0;
}

int user_namespace_map_mount(int userns_fd, int tree_fd, struct error *err)
{
	struct mount_attr attr = { .attr_set = MOUNT_ATTR_IDMAP, .userns_fd = userns_fd };

	if (privilege_held()->rootless ||
	    mount_setattr(tree_fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &attr, sizeof(attr)) == 0)
		return 0;
	if (errno != EINVAL)
		return error_sys(err, "cannot make an idmapped mount");
	error_set(err, ERROR_UNSUPPORTED, "its filesystem does not support idmapped mounts");
	return error_remedy(err, "use a folder on ext4, XFS or Btrfs");
}
