#include "runtime/manager/event_budget.h"

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_state.h"

#define HOUR_MS 3600000
#define REPORT_MS 5000

/* The other types happen once, or have a budget of their own in session_network.c. */
static const struct {
	const char *prefix;
	enum event_account account;
} accounts[] = {
	{ "exec.", EVENTS_OF_USE },
	{ "file.", EVENTS_OF_USE },
	{ "port.", EVENTS_OF_USE },
	{ "tool.", EVENTS_OF_USE },
	{ "net.granted", EVENTS_OF_CONTROL },
	{ "net.revoked", EVENTS_OF_CONTROL },
	{ "session.extended", EVENTS_OF_CONTROL },
	{ "session.paused", EVENTS_OF_CONTROL },
	{ "session.resumed", EVENTS_OF_CONTROL },
	{ "budget.charged", EVENTS_OF_CONTROL },
};

static void report(void *context)
{
	struct session *session = context;
	AUTO_JSON json_t *types = take_ptr(&session->event_budget.omitted);
	json_int_t total = 0;
	const char *type;
	json_t *count;

	json_object_foreach(types, type, count)
		total += json_integer_value(count);
	if (total)
		events_note(session, NULL, "events.omitted",
			    json_pack("{sI sO}", "count", total, "types", types));
}

static int count_omission(struct session *session, const char *type)
{
	struct event_budget *budget = &session->event_budget;

	if (!budget->omitted) {
		budget->omitted = json_object();
		wakeup_stop(&budget->report);
		wakeup_init(&budget->report, session->manager->base, report, session);
		wakeup_after(&budget->report, REPORT_MS);
	}
	return json_object_set_new(budget->omitted, type,
				   json_integer(json_whole(budget->omitted, type) + 1));
}

static bool spend(struct session *session, enum event_account account, const json_t *details)
{
	struct event_budget *budget = &session->event_budget;
	int64_t now = clock_monotonic_ms();

	if (!budget->hour_start || now - budget->hour_start >= HOUR_MS) {
		budget->hour_start = now;
		memset(budget->spent, 0, sizeof(budget->spent));
	}
	if (budget->spent[account] >= session->manager->config->event_bytes_an_hour)
		return false;
	budget->spent[account] += json_dumpb(details, NULL, 0, JSON_COMPACT) + EVENT_OVERHEAD_BYTES;
	return true;
}

bool event_budget_admits(struct session *session, const char *type, const json_t *details)
{
	for (size_t i = 0; !session->event_budget.closed && i < COUNT_OF(accounts); i++)
		if (text_starts_with(type, accounts[i].prefix))
			/* One that cannot be counted is stored. */
			return spend(session, accounts[i].account, details) ||
			       count_omission(session, type) < 0;
	return true;
}

void event_budget_close(struct session *session)
{
	session->event_budget.closed = true;
	wakeup_stop(&session->event_budget.report);
	report(session);
}
