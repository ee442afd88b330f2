#include "runtime/sandbox/process_limits.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"

#define UNLIMITED RLIM_INFINITY, RLIM_INFINITY

static const struct {
	int resource;
	rlim_t soft, hard;
} limits[] = {
	/* As at a login: select() breaks above 1,024, and programs that need more ask for it. */
	{ RLIMIT_NOFILE, 1024, 65536 },
	{ RLIMIT_STACK, 8 * MIB, RLIM_INFINITY },
	{ RLIMIT_MEMLOCK, 8 * MIB, 8 * MIB },
	{ RLIMIT_MSGQUEUE, 800 * KIB, 800 * KIB },
	{ RLIMIT_SIGPENDING, 16384, 16384 },
	{ RLIMIT_NICE, 0, 0 },
	{ RLIMIT_RTPRIO, 0, 0 },

	/* 1, not 0, is what keeps a crash from the host's core dump handler. */
	{ RLIMIT_CORE, 1, 1 },

	/* The cgroups bound these. */
	{ RLIMIT_AS, UNLIMITED },
	{ RLIMIT_CPU, UNLIMITED },
	{ RLIMIT_DATA, UNLIMITED },
	{ RLIMIT_FSIZE, UNLIMITED },
	{ RLIMIT_NPROC, UNLIMITED },
};

/* Once a process has shared its memory, a write makes the kernel search all others. */
static int reset_oom_score(int proc_fd)
{
	char score[16];

	if (file_read_at(proc_fd, "self/oom_score_adj", score, sizeof(score)) > 0 && *score == '0')
		return 0;
	return file_write_at(proc_fd, "self/oom_score_adj", "0");
}

int process_limits_reset(int proc_fd, struct error *err)
{
	/* No other hard limit is raised. Without CAP_SYS_RESOURCE, this one cannot be either. */
	if (setrlimit(RLIMIT_CORE, &(struct rlimit){ 1, 1 }) < 0 && errno != EPERM)
		return error_sys(err, "cannot set resource limit %d", RLIMIT_CORE);
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		struct rlimit limit;

		if (getrlimit(limits[i].resource, &limit) < 0)
			return error_sys(err, "cannot read resource limit %d", limits[i].resource);
		limit.rlim_max = MIN(limit.rlim_max, limits[i].hard);
		limit.rlim_cur = MIN(limit.rlim_max, limits[i].soft);
		if (setrlimit(limits[i].resource, &limit) < 0)
			return error_sys(err, "cannot set resource limit %d", limits[i].resource);
	}

	/* A manager may be favoured; its sessions are not. EACCES means that it was disfavoured. */
	if ((reset_oom_score(proc_fd) < 0 && errno != EACCES) ||
	    (getpriority(PRIO_PROCESS, 0) < 0 && setpriority(PRIO_PROCESS, 0, 0) < 0) ||
	    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }) < 0)
		return error_sys(err, "cannot reset the session's priority");
	return 0;
}
