/* The requests that a tenant was refused, in its log. A flood of them is counted. */
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_record.h"
#include "runtime/manager/tenant_state.h"

#define MOST_A_MINUTE 30
#define MINUTE_MS 60000
#define REPORT_MS 5000

static void report_omissions(void *context)
{
	struct tenant *tenant = context;
	json_int_t count = tenant->refusals.omitted;
	struct error err;

	if (count == 0)
		return;
	if (events_record_for_tenant(tenant->manager, tenant->name, NULL, "request.omitted",
				     json_pack("{sI}", "count", count), &err) < 0)
		log_error(&err);
	else
		tenant->refusals.omitted = 0;
}

static void omit(struct tenant *tenant)
{
	struct refusal_meter *meter = &tenant->refusals;

	meter->omitted++;
	if (wakeup_is_armed(&meter->report))
		return;
	wakeup_init(&meter->report, tenant->manager->base, report_omissions, tenant);
	wakeup_after(&meter->report, REPORT_MS);
}

static bool may_store(struct refusal_meter *meter, const struct caller *caller, bool forbidden)
{
	int64_t now = clock_monotonic_ms();

	if (now - meter->minute_start >= MINUTE_MS) {
		meter->minute_start = now;
		memset(meter->seen, 0, sizeof(meter->seen));
	}
	return meter->seen[*caller->session != '\0'][forbidden]++ < MOST_A_MINUTE;
}

void tenant_note_refusal(struct manager *manager, const struct caller *caller,
			 const struct refused_request *request, const struct error *why)
{
	struct error err;
	struct tenant *tenant = tenant_find(manager, caller->tenant, &err);

	if (!tenant)
		return;
	if (!may_store(&tenant->refusals, caller, why->code == ERROR_FORBIDDEN)) {
		omit(tenant);
		return;
	}

	AUTO_JSON json_t *found =
		request->session ? session_record_find(manager, caller, request->session, &err)
				 : NULL;
	if (events_record_for_tenant(
		    manager, tenant->name, caller, "request.refused",
		    json_pack("{ss? ss? ss? ss so}", "method", request->method, "route",
			      request->route, "session",
			      json_text(found, "id", *caller->session ? caller->session : NULL),
			      "code", error_code_name(why->code), "reason",
			      json_from_bytes(why->message, strlen(why->message))),
		    &err) < 0)
		omit(tenant);
}

void tenant_close_refusals(struct tenant *tenant)
{
	wakeup_stop(&tenant->refusals.report);
	report_omissions(tenant);
}
