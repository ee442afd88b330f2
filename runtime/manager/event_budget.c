#include "runtime/manager/event_budget.h"

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/manager_state.h"

#define HOUR_MS 3600000
#define REPORT_MS 5000

/* The other types happen once, or are metered in session_network.c, inspector.c or
 * tenant_refusals.c. */
static const struct {
	const char *prefix;
	enum event_account account;
} accounts[] = {
	{ "exec.", EVENTS_OF_USE },
	{ "file.", EVENTS_OF_USE },
	{ "port.", EVENTS_OF_USE },
	{ "tool.", EVENTS_OF_USE },
	{ "session.snapshot", EVENTS_OF_USE },
	{ "net.granted", EVENTS_OF_CONTROL },
	{ "net.revoked", EVENTS_OF_CONTROL },
	{ "session.extended", EVENTS_OF_CONTROL },
	{ "session.paused", EVENTS_OF_CONTROL },
	{ "session.resumed", EVENTS_OF_CONTROL },
	{ "budget.charged", EVENTS_OF_CONTROL },
	{ "budget.spent", EVENTS_OF_LIMITS },

	/* A tenant's. */
	{ "image.", EVENTS_OF_USE },
	{ "volume.", EVENTS_OF_USE },
	{ "environment.", EVENTS_OF_CONTROL },
	{ "secret.created", EVENTS_OF_CONTROL },
	{ "secret.changed", EVENTS_OF_CONTROL },
	{ "secret.removed", EVENTS_OF_CONTROL },
	{ "token.", EVENTS_OF_TOKENS },
};

static void report(void *context)
{
	struct event_budget *budget = context;
	AUTO_JSON json_t *types = take_ptr(&budget->omitted);
	json_int_t total = 0;
	const char *type;
	json_t *count;

	json_object_foreach(types, type, count)
		total += json_integer_value(count);
	if (total)
		budget->record(budget->owner, json_pack("{sI sO}", "count", total, "types", types));
}

void event_budget_init(struct event_budget *budget, const struct manager *manager,
		       event_budget_reporter *record, void *owner)
{
	*budget = (struct event_budget){ .manager = manager, .record = record, .owner = owner };
	wakeup_init(&budget->report, manager->base, report, budget);
}

int event_budget_omit(struct event_budget *budget, const char *type)
{
	if (!budget->omitted) {
		budget->omitted = json_object();
		wakeup_after(&budget->report, REPORT_MS);
	}
	return json_object_set_new(budget->omitted, type,
				   json_integer(json_whole(budget->omitted, type) + 1));
}

bool event_budget_spend(struct event_budget *budget, enum event_account account, uint64_t bytes)
{
	int64_t now = clock_monotonic_ms();

	if (!budget->hour_start || now - budget->hour_start >= HOUR_MS) {
		budget->hour_start = now;
		memset(budget->spent, 0, sizeof(budget->spent));
	}
	if (budget->spent[account] >= budget->manager->config->event_bytes_an_hour)
		return false;
	budget->spent[account] += bytes;
	return true;
}

static uint64_t size_of(const json_t *details)
{
	return json_dumpb(details, NULL, 0, JSON_COMPACT) + EVENT_OVERHEAD_BYTES;
}

bool event_budget_admits(struct event_budget *budget, const char *type, const json_t *details)
{
	for (size_t i = 0; !budget->closed && i < COUNT_OF(accounts); i++)
		if (text_starts_with(type, accounts[i].prefix))
			/* One that cannot be counted is stored. */
			return event_budget_spend(budget, accounts[i].account, size_of(details)) ||
			       event_budget_omit(budget, type) < 0;
	return true;
}

void event_budget_close(struct event_budget *budget)
{
	budget->closed = true;
	wakeup_stop(&budget->report);
	report(budget);
}
