#include "runtime/confine/helper.h"

#include <signal.h>
#include <sys/prctl.h>

int helper_claim_descriptors(rlim_t *count, struct error *err)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return error_sys(err, "cannot read the limit on open files");
	*count = limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
		return error_sys(err, "cannot raise the limit on open files");
	return 0;
}

int helper_limit_resources(rlim_t files, rlim_t memory)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, files }) < 0 ||
	    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }) < 0)
		return -1;
	return SANITIZED ? 0 : setrlimit(RLIMIT_AS, &(struct rlimit){ memory, memory });
}

/* Standard output is /dev/null. */
int helper_close_log(struct error *err)
{
	if (!SANITIZED && dup2(STDOUT_FILENO, STDERR_FILENO) < 0)
		return error_sys(err, "cannot close the log");
	return 0;
}

int helper_tie_to_manager(struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return error_sys(err, "cannot tie %s to the manager",
				 program_invocation_short_name);
	return 0;
}
