#include "runtime/manager/session_budget.h"

#include <sys/param.h>
#include <sys/sysinfo.h>

#include "runtime/base/log.h"
#include "runtime/manager/approval.h"
#include "runtime/manager/events.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_end.h"

/* So a session overruns its CPU budget by at most this long on each core. */
#define SHORTEST_CHECK_MS 50

static const char *const names[] = {
	[BUDGET_CALLS] = "calls",
	[BUDGET_CALL_TIME] = "call_time",
	[BUDGET_CPU] = "cpu",
	[BUDGET_COST] = "cost",
};

static int store(const struct session *session, struct error *err)
{
	const struct spending *spent = &session->spending;

	return database_run(session->manager->database, err,
			    "UPDATE sessions SET spending = json_object('calls', ?, 'commands', ?,"
			    " 'cost', ?, 'announced', ?) WHERE id = ?",
			    AS_WHOLE(spent->calls), AS_WHOLE(spent->commands),
			    AS_WHOLE(spent->cost_millionths), AS_WHOLE(spent->announced),
			    AS_TEXT(session->id));
}

void session_budget_announce(struct session *session, const struct caller *caller,
			     enum budget_kind kind)
{
	AUTO_JSON json_t *limits = budget_describe(&session->environment->budget);
	struct error err;

	if (kind != BUDGET_CALL_TIME && session->spending.announced & 1U << kind)
		return;
	session->spending.announced |= 1U << kind;
	if (store(session, &err) < 0)
		log_error(&err);
	events_note(session, caller, "budget.spent",
		    json_pack("{ss sO}", "budget", names[kind], "limit",
			      json_object_get(limits, names[kind])));
}

static int refuse(struct session *session, const struct caller *caller, enum budget_kind kind,
		  struct error *err)
{
	AUTO_JSON json_t *limits = budget_describe(&session->environment->budget);

	session_budget_announce(session, caller, kind);
	error_set(err, ERROR_BUDGET, "the session's budget is spent: %s is limited to %.12g%s",
		  names[kind], json_number_value(json_object_get(limits, names[kind])),
		  kind == BUDGET_CPU ? " s" : "");
	return error_remedy(err, "create another session, with a larger budget if need be");
}

int session_budget_check_host(const struct session *session, struct error *err)
{
	const struct cgroup_tree *cgroups = &session->manager->cgroups;

	if (!session->environment->budget.cpu_ms || cgroups->top.paths[CGROUP_CPU_TIME])
		return 0;
	*err = cgroups->why_not[CGROUP_CPU_TIME];
	return error_prefix(err, "cannot enforce the CPU budget");
}

bool session_budget_cpu_is_spent(const struct session *session)
{
	return session->spending.announced & 1U << BUDGET_CPU;
}

/* Sleeps for as long as the rest would last on every core, so it seldom wakes. */
static void check_cpu(void *context)
{
	struct session *session = context;
	int64_t used = cgroup_read(&session->cgroup, CGROUP_CPU_MICROSECONDS);
	int64_t left_ms = session->environment->budget.cpu_ms - used / 1000;
	struct error err;

	if (session->state != SESSION_RUNNING)
		return;
	if (used >= 0 && left_ms > 0) {
		wakeup_after(&session->spending.cpu_check,
			     MAX(left_ms / get_nprocs(), SHORTEST_CHECK_MS));
		return;
	}
	session_budget_announce(session, NULL, BUDGET_CPU);
	approval_withdraw_all(session);
	if (init_link_tell(session, INIT_KILL_ALL, NULL, &err) < 0)
		session_fail(session, &err);
}

void session_budget_start(struct session *session, const json_t *stored)
{
	struct spending *spent = &session->spending;

	spent->calls = json_whole(stored, "calls");
	spent->commands = json_whole(stored, "commands");
	spent->cost_millionths = json_whole(stored, "cost");
	spent->announced = json_whole(stored, "announced");
	if (session->environment->budget.cpu_ms) {
		wakeup_init(&spent->cpu_check, session->manager->base, check_cpu, session);
		wakeup_after(&spent->cpu_check, 0);
	}
}

static int check_exec_mode(struct session *session, const struct caller *caller, struct error *err)
{
	enum exec_mode mode = session->environment->exec;

	if (mode == EXEC_ANY || (mode == EXEC_ONCE && session->spending.commands == 0))
		return 0;
	error_set(err, ERROR_FORBIDDEN, "%s",
		  mode == EXEC_ONCE ? "this session has run its one command (exec: once)"
				    : "this session runs no programs (exec: false)");
	events_note(session, caller, "exec.refused", json_pack("{ss}", "reason", err->message));
	return error_remedy(err, "its files can still be read and written");
}

int session_budget_spend_call(struct session *session, const struct caller *caller, bool is_command,
			      struct error *err)
{
	const struct budget *budget = &session->environment->budget;
	struct spending *spent = &session->spending;

	if (budget->calls && spent->calls >= budget->calls)
		return refuse(session, caller, BUDGET_CALLS, err);
	if (budget->cost_millionths && spent->cost_millionths >= budget->cost_millionths)
		return refuse(session, caller, BUDGET_COST, err);

	/* A refused command is a call too, or a session could be asked for them without end. */
	int outcome = 0;
	if (is_command)
		outcome = session_budget_cpu_is_spent(session)
				  ? refuse(session, caller, BUDGET_CPU, err)
				  : check_exec_mode(session, caller, err);
	spent->calls++;
	spent->commands += is_command;
	if ((budget->calls || session->environment->exec == EXEC_ONCE) && store(session, err) < 0)
		return -1;
	return outcome;
}

int64_t session_budget_timeout(const struct session *session, int64_t asked_ms)
{
	int64_t most = session->environment->budget.call_time_ms;

	return most && (!asked_ms || most < asked_ms) ? most : asked_ms;
}

int session_charge(struct session *session, const struct caller *caller, json_t *document,
		   struct error *err)
{
	static const struct field fields[] = { { "cost", field_cost, 0 }, { 0 } };
	struct spending *spent = &session->spending;
	uint64_t cost = 0, before = spent->cost_millionths;

	if (session_check_alive(session, err) < 0 || fields_read(document, fields, &cost, err) < 0)
		return -1;
	if (cost == 0)
		return error_set(err, ERROR_INVALID, "expected \"cost\", a number above 0");
	spent->cost_millionths = MIN(before + cost, INT64_MAX / 2);
	if (store(session, err) < 0) {
		spent->cost_millionths = before;
		return -1;
	}
	events_note(session, caller, "budget.charged",
		    json_pack("{so so}", "cost", budget_describe_cost(cost), "total",
			      budget_describe_cost(spent->cost_millionths)));

	uint64_t limit = session->environment->budget.cost_millionths;
	if (limit && spent->cost_millionths == limit)
		session_budget_announce(session, caller, BUDGET_COST);
	return limit && spent->cost_millionths > limit ? refuse(session, caller, BUDGET_COST, err)
						       : 0;
}
