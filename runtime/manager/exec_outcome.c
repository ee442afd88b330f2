#include "runtime/manager/exec_outcome.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/manager/events.h"

#define MAX_HOSTS 32

void exec_outcome_begin(struct exec *exec)
{
	struct exec_evidence *evidence = &exec->evidence;

	evidence->refused = json_array();
	evidence->failed = json_array();

	/* Before its first command a new session has run nothing. */
	if (exec->session->last_seq == 1)
		return;
	evidence->oom_kills = cgroup_read(&exec->session->cgroup, CGROUP_OOM_KILLS);
	evidence->forks_refused = cgroup_read(&exec->session->cgroup, CGROUP_FORKS_REFUSED);
}

void exec_outcome_release(struct exec *exec)
{
	json_decref(exec->evidence.refused);
	json_decref(exec->evidence.failed);
	json_decref(exec->result);
	free(exec->evidence.failure);
}

static void add_once(json_t *hosts, json_t *host)
{
	json_t *earlier;
	size_t i;

	if (json_array_size(hosts) >= MAX_HOSTS)
		return;
	json_array_foreach(hosts, i, earlier)
		if (json_equal(earlier, host))
			return;
	json_array_append(hosts, host);
}

void exec_outcome_note_network(struct session *session, const struct network_event *event)
{
	bool refused = event->type == NETWORK_REFUSED;
	struct exec *exec;

	if (!refused && event->type != NETWORK_FAILED)
		return;

	AUTO_JSON json_t *host = json_pack("{ss si ss}", "host", event->host, "port", event->port,
					   "reason", event->reason);
	TAILQ_FOREACH(exec, &session->execs, entry)
		if (exec->phase != PHASE_DONE)
			add_once(refused ? exec->evidence.refused : exec->evidence.failed, host);
}

void exec_outcome_note_failure(struct exec *exec, int status, const struct error *why)
{
	exec->evidence.failure_status = status;
	exec->evidence.failure = malloc(sizeof(*why));
	if (exec->evidence.failure)
		*exec->evidence.failure = *why;
}

PRINTF(3, 4) static void notice(json_t *notices, const char *cause, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	json_array_append_new(notices, json_pack("{ss so}", "cause", cause, "message",
						 json_vsprintf(format, args)));
	va_end(args);
}

/* Returns whether the kernel killed anything for want of memory. */
static bool notice_limits(const struct exec *exec, json_t *notices)
{
	const struct environment *environment = exec->session->environment;
	char size[UNITS_TEXT_SIZE];

	if (!environment)
		return false;

	int64_t oom_kills = cgroup_read(&exec->session->cgroup, CGROUP_OOM_KILLS);
	bool out_of_memory = oom_kills > MAX(exec->evidence.oom_kills, 0);

	/* With no report from the monitor, the victim may have been init. */
	if (exec->evidence.exited)
		exec->session->oom_kills_seen = oom_kills;
	if (out_of_memory)
		notice(notices, "memory",
		       "out of memory: a process was killed at the session's memory limit of %s",
		       units_format_size(size, environment->limits.memory.value));
	if (cgroup_read(&exec->session->cgroup, CGROUP_FORKS_REFUSED) >
	    MAX(exec->evidence.forks_refused, 0))
		notice(notices, "pids",
		       "a fork failed at the session's limit of %ju processes (pids)",
		       (uintmax_t)environment->limits.pids.value);
	if (exec->evidence.exit.scratch_full)
		notice(notices, "scratch", "the session's scratch space of %s is full",
		       units_format_size(size, environment->scratch));
	return out_of_memory;
}

/* Returns whether the timeout ended it. */
static bool notice_end(const struct exec *exec, json_t *notices)
{
	const struct exec_evidence *evidence = &exec->evidence;
	const struct error *failure = evidence->failure;
	char limit[UNITS_TEXT_SIZE];

	if (failure) {
		notice(notices, "start", "%s%s%s", failure->message, *failure->remedy ? "; " : "",
		       failure->remedy);
	} else if (evidence->past_deadline && (evidence->exit.killed || !evidence->exited)) {
		notice(notices, "timeout", "timed out after %s",
		       units_format_duration(limit, exec->timeout_ms));
		if (exec->timeout_ms == exec->session->environment->budget.call_time_ms) {
			notice(notices, "budget",
			       "that is the session's budget for one call (call_time)");
			session_budget_announce(exec->session, NULL, BUDGET_CALL_TIME);
		}
		if (!evidence->exited)
			notice(notices, "monitor", "some of its processes may still be running");
		return true;
	} else if (!evidence->exited && exec->session->end_reason) {
		notice(notices, "session_ended", "the session ended (%s) while the command ran",
		       exec->session->end_reason);
	} else if (session_budget_cpu_is_spent(exec->session) && !exec->builtin) {
		notice(notices, "budget", "killed: the session's budget of CPU time is spent");
	} else if (!evidence->exited) {
		notice(notices, "monitor",
		       "the command was killed with its parent, session-monitor; its children may "
		       "still be running");
	}
	return false;
}

/* A command whose monitor did not report was killed with it. */
static int signal_of(const struct exec_evidence *evidence)
{
	if (evidence->failure_status)
		return 0;
	return evidence->exited ? evidence->exit.signal & 0x7f : SIGKILL;
}

void exec_outcome_settle(struct exec *exec)
{
	const struct exec_evidence *evidence = &exec->evidence;
	json_t *notices = json_array();
	bool out_of_memory = notice_limits(exec, notices);
	bool timed_out = notice_end(exec, notices);
	int signal = signal_of(evidence);
	int code = signal ? 128 + signal : evidence->exit.code;

	if (evidence->failure_status)
		code = evidence->failure_status;
	else if (timed_out)
		code = EXEC_STATUS_TIMED_OUT;

	/* A shell whose last command was killed exits with the same status. */
	bool oom_killed = out_of_memory && code == 128 + SIGKILL;
	json_int_t duration = clock_wall_ms() - exec->started_at;

	exec->result = json_pack(
		"{ss ss si so sb sb sI sO sO so}", "id", exec->id, "session", exec->session->id,
		"exit_code", code, "signal", signal ? json_integer(signal) : json_null(),
		"timed_out", timed_out, "oom_killed", oom_killed, "duration_ms", duration,
		"refused", evidence->refused, "failed", evidence->failed, "notices", notices);
	if (exec->builtin && code != 0)
		events_note(exec->session, NULL, "file.failed",
			    json_pack("{ss}", "operation", exec->id));
	else if (!exec->builtin)
		events_note(exec->session, NULL, "exec.exited",
			    json_pack("{ss si sb sb sI}", "exec", exec->id, "exit_code", code,
				      "timed_out", timed_out, "oom_killed", oom_killed,
				      "duration_ms", duration));
}
