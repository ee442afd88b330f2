/*
 * Enforcing a session's budgets, and `exec: once` and `false`. The gateway counts the bytes. What
 * has been spent is stored, so a restart refills nothing.
 */
#pragma once

#include "runtime/manager/exec_request.h"
#include "runtime/manager/session.h"

/* `document` is {cost}. It is recorded even if it goes over the budget, which is then an error. */
MUST_CHECK int session_charge(struct session *session, const struct caller *caller,
			      json_t *document, struct error *err);

/* The rest is for the manager's own modules. */
enum budget_kind {
	BUDGET_CALLS,
	BUDGET_CALL_TIME,
	BUDGET_CPU,
	BUDGET_COST,
};

struct spending {
	uint64_t calls, commands, cost_millionths;
	unsigned announced; /* a bit for each kind that has had its event */
	struct wakeup cpu_check;
};

/* Whether this host can enforce the session's budgets. */
MUST_CHECK int session_budget_check_host(const struct session *session, struct error *err);

/* For a session that has become running. `stored` is its record's, if it was taken up. */
void session_budget_start(struct session *session, const json_t *stored);

/* Counts a command or file operation, or refuses it. */
MUST_CHECK int session_budget_spend_call(struct session *session, const struct caller *caller,
					 bool is_command, struct error *err);

/* A call's timeout, given what it asked for; 0 is none. */
int64_t session_budget_timeout(const struct session *session, int64_t asked_ms);

bool session_budget_cpu_is_spent(const struct session *session);

/* Records `budget.spent`: once, but for the time of a call, each time. */
void session_budget_announce(struct session *session, const struct caller *caller,
			     enum budget_kind kind);
