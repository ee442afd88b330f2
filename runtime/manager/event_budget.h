/* Bounds the bytes that callers can add to one session's log. What does not fit is counted. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/wakeup.h"

struct session;

/* Each has a budget, so that a flood of commands cannot hide a change of policy. */
enum event_account {
	EVENTS_OF_USE,
	EVENTS_OF_CONTROL,
	EVENT_ACCOUNT_COUNT,
};

/* Starts zeroed. */
struct event_budget {
	int64_t hour_start;
	uint64_t spent[EVENT_ACCOUNT_COUNT];
	json_t *omitted; /* a count for each type, or NULL */
	struct wakeup report;
	bool closed;
};

/* Returns whether to store the event. If not, it has been counted. */
bool event_budget_admits(struct session *session, const char *type, const json_t *details);

/* Records the last count. The few events that follow are all stored. Harmless if repeated. */
void event_budget_close(struct session *session);
