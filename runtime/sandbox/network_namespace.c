#include "runtime/sandbox/network_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static struct {
	_Alignas(16) char stack[16384];
	pid_t pid;
	int proc_fd, userns_fd, netns_fd;
} maker = { .netns_fd = -1 };

/*
 * This process shares our memory and descriptors, so it makes raw calls only. Those touch errno
 * only when they fail, and then the set-up fails too.
 */
__attribute__((no_sanitize("address"))) static int make(void *unused)
{
	if (syscall(SYS_setns, maker.userns_fd, CLONE_NEWUSER) == 0 &&
	    syscall(SYS_unshare, CLONE_NEWNET) == 0)
		maker.netns_fd = syscall(SYS_openat, maker.proc_fd, "self/ns/net", O_CLOEXEC);
	return maker.netns_fd < 0 ? errno : 0;
}

static int explain_refusal(struct error *err)
{
	error_sys(err, "cannot create a network namespace");
	if (err->errnum != ENOSPC)
		return error_remedy(err, "run `sessionctl doctor`");
	error_set(err, ERROR_UNAVAILABLE, "this host's limit on network namespaces is reached");
	return error_remedy(err,
			    "raise the sysctl user.max_net_namespaces, or destroy some sessions");
}

int network_namespace_begin(int proc_fd, int userns_fd, struct error *err)
{
	maker.proc_fd = proc_fd;
	maker.userns_fd = userns_fd;
	maker.pid = clone(make, maker.stack + sizeof(maker.stack), CLONE_VM | CLONE_FILES | SIGCHLD,
			  NULL);
	return maker.pid < 0 ? error_fork(err, "the network namespace's maker") : 0;
}

int network_namespace_await(struct error *err)
{
	int status = 0;

	if (waitpid(maker.pid, &status, 0) < 0)
		return explain_refusal(err);
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	return maker.netns_fd < 0 ? explain_refusal(err) : maker.netns_fd;
}
