#include "runtime/confine/helper.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "runtime/base/log.h"
#include "runtime/confine/privilege.h"

/* ASan reserves terabytes of addresses, so a helper built with it cannot limit its memory. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

void helper_main(int argc, char **argv, int (*run)(uid_t id, struct error *err))
{
	struct error err;
	char *end = NULL;
	unsigned long id = argc == 2 ? strtoul(argv[1], &end, 10) : 0;

	if (argc != 2 || !privilege_is_claimable(id) || *end) {
		fprintf(stderr, "%s is started by sessiond, and is no use alone\n",
			program_invocation_short_name);
		_exit(2);
	}

	int result = run(id, &err);

	if (result < 0)
		log_error(&err);

	/* Exit handlers, a sanitizer's among them, need system calls that are gone. */
	_exit(result < 0);
}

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

static int lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return -1;
	limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, most);
	return setrlimit(resource, &limit);
}

int helper_give_up_resources(struct helper_limits limits, struct error *err)
{
	if (lower_limit(RLIMIT_CORE, 0) < 0 ||
	    (limits.files && lower_limit(RLIMIT_NOFILE, limits.files) < 0) ||
	    (limits.cpu_s && lower_limit(RLIMIT_CPU, limits.cpu_s) < 0) ||
	    (limits.memory && !SANITIZED && lower_limit(RLIMIT_AS, limits.memory) < 0))
		return error_sys(err, "cannot limit %s", program_invocation_short_name);

	/* Standard error is the log, and standard output is /dev/null. */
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
