/*
 * A peer that took the front over would have the TLS key, the traffic and the tokens in it. It
 * could not open a file or a socket, start a program, map new code, or signal or trace a process.
 */
#include "runtime/api/front/confinement.h"

#include <linux/sockios.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "runtime/confine/capabilities.h"
#include "runtime/confine/empty_root.h"
#include "runtime/confine/syscall_filter.h"

static const struct syscall_rule rules[] = {
	{ "mmap", 0, { { 2, PROT_EXEC, 0 } } },
	{ "mmap2", 0, { { 2, PROT_EXEC, 0 } } },
	{ "mprotect", 0, { { 2, PROT_EXEC, 0 } } },
	/* With this flag, a send on the listener would be a connect. */
	{ "sendmsg", 0, { { 2, MSG_FASTOPEN, 0 } } },
	{ "ioctl", 0, { { 1, UINT32_MAX, SIOCOUTQ } } },
};

static const struct syscall_policy policy = {
	.allowed = "read write lseek close accept4 shutdown getsockopt recvmsg "
		   "poll ppoll epoll_ctl epoll_wait epoll_pwait epoll_pwait2 "
		   "brk munmap mremap madvise futex getrandom getpid gettid "
		   "clock_gettime gettimeofday time "
		   "sigaltstack rt_sigprocmask rt_sigreturn restart_syscall exit exit_group",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

/* Standard error is the manager's log or terminal, and standard output is /dev/null. */
static int give_up_the_log(struct error *err)
{
#ifndef __SANITIZE_ADDRESS__
	if (dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		return error_sys(err, "cannot close the log");
#endif
	return 0;
}

int confinement_enter(uid_t id, struct error *err)
{
	/* The listener, and what it accepts, stay on the host's network. */
	if (unshare(CLONE_NEWNET | CLONE_NEWIPC) < 0)
		return error_sys(err, "cannot take the network from the front");
	if (empty_root_enter(err) < 0 || capabilities_become_user(id, err) < 0)
		return -1;

	/* A change of ids resets both, so they come after it. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_sys(err, "cannot tie the front to the manager");
	if (give_up_the_log(err) < 0)
		return -1;
	return syscall_filter_enter(&policy, 1, err);
}
