#include "runtime/confine/sealed.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "runtime/confine/capabilities.h"
#include "runtime/confine/empty_root.h"

/* Standard error is the manager's log or terminal, and standard output is /dev/null. */
static int give_up_the_log(struct error *err)
{
#ifndef __SANITIZE_ADDRESS__
	if (dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		return error_sys(err, "cannot close the log");
#endif
	return 0;
}

int sealed_enter(uid_t id, const struct syscall_policy *policy, struct error *err)
{
	if (unshare(CLONE_NEWNET | CLONE_NEWIPC) < 0)
		return error_sys(err, "cannot leave the host's network");
	if (empty_root_enter(err) < 0 || capabilities_become_user(id, err) < 0)
		return -1;

	/* A change of ids resets both, so they come after it. */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_sys(err, "cannot tie this process to the manager");
	if (give_up_the_log(err) < 0)
		return -1;
	return syscall_filter_enter(policy, 1, err);
}
