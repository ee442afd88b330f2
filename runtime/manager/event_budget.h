/* Bounds the bytes that callers can add to a session's or a tenant's log. What does not fit is
 * counted. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/wakeup.h"

struct manager;

/* Each has a budget, so that a flood of commands cannot hide a change of policy. */
enum event_account {
	EVENTS_OF_USE,
	EVENTS_OF_CONTROL,
	EVENTS_OF_LIMITS,
	EVENTS_OF_TOKENS,
	EVENTS_OF_RECORDS, /* not events, but the long records of a tenant's ended sessions */
	EVENT_ACCOUNT_COUNT,
};

/* Adds events.omitted to the owner's log, and consumes `details`. */
typedef void event_budget_reporter(void *owner, json_t *details);

struct event_budget {
	const struct manager *manager;
	event_budget_reporter *record;
	void *owner;
	int64_t hour_start;
	uint64_t spent[EVENT_ACCOUNT_COUNT];
	json_t *omitted; /* a count for each type, or NULL */
	struct wakeup report;
	bool closed;
};

void event_budget_init(struct event_budget *budget, const struct manager *manager,
		       event_budget_reporter *record, void *owner);

/* Returns whether to store the event. If not, it has been counted. */
bool event_budget_admits(struct event_budget *budget, const char *type, const json_t *details);

/* Its two halves. The first returns whether the account had anything left this hour. */
bool event_budget_spend(struct event_budget *budget, enum event_account account, uint64_t bytes);
MUST_CHECK int event_budget_omit(struct event_budget *budget, const char *type);

/* Records the last count. The few events that follow are all stored. Harmless if repeated. */
void event_budget_close(struct event_budget *budget);
