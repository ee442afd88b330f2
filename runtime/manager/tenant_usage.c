/* What each tenant is using, against its quotas. */
#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/manager/metrics.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

/* Of the manager's memory, for one tenant's JSON bodies and buffered output. */
#define MOST_HELD_BYTES (256 * MIB)

struct amounts tenant_session_usage(const struct manager *manager, const char *name)
{
	const struct session *session;
	struct amounts used = { 0 };

	TAILQ_FOREACH(session, &manager->sessions, entry) {
		if (!session->environment || session->awaits_build ||
		    (name && strcmp(session->creator.tenant, name) != 0))
			continue;
		used.of[RESOURCE_SESSIONS]++;
		used.of[RESOURCE_MEMORY] += session->environment->limits.memory.value;
		used.of[RESOURCE_CPUS] += session->environment->limits.millicpus.value;
		used.of[RESOURCE_PIDS] += session->environment->limits.pids.value;
	}
	return used;
}

int64_t tenant_image_bytes(struct manager *manager, const char *name, struct error *err)
{
	/* Every entry takes room on a disk, even an empty one. */
	AUTO_JSON json_t *row = database_row(
		manager->database, err,
		"SELECT sum(bytes + entries * ?2) AS total FROM images WHERE tenant = ?1",
		AS_TEXT(name), AS_WHOLE(BYTES_AN_ENTRY));

	return row ? json_whole(row, "total") : -1;
}

int tenant_check_quotas(const struct tenant *tenant, const struct amounts *used, struct error *err)
{
	char excess[128];
	int resource = amounts_find_excess(used, &tenant->settings.quotas, excess);

	if (resource < 0)
		return 0;
	metrics_count(tenant->manager, METRIC_QUOTA_REFUSALS, resource_name(resource));
	error_set(err, ERROR_QUOTA, "tenant %s is over its quota: %s", tenant->name, excess);
	return error_remedy(err,
			    "use less, release what is not needed, or ask the operator for more");
}

int tenant_check_volume_bytes(struct manager *manager, const char *name, uint64_t total,
			      struct error *err)
{
	const struct tenant *tenant = tenant_find(manager, name, err);
	struct amounts used = { .of[RESOURCE_VOLUME_BYTES] = total };

	return tenant ? tenant_check_quotas(tenant, &used, err) : -1;
}

/* A bucket that holds one second's requests. */
static int spend_request(struct tenant *tenant, struct error *err)
{
	uint64_t rate = tenant->settings.quotas.of[RESOURCE_REQUEST_RATE];
	int64_t now = clock_monotonic_ms();
	double earned = (double)rate * (double)(now - tenant->refilled_at) / 1000;

	if (rate == UNLIMITED)
		return 0;
	tenant->requests_in_hand = MIN((double)rate, tenant->requests_in_hand + earned);
	tenant->refilled_at = now;
	if (tenant->requests_in_hand >= 1) {
		tenant->requests_in_hand--;
		return 0;
	}
	metrics_count(tenant->manager, METRIC_QUOTA_REFUSALS, resource_name(RESOURCE_REQUEST_RATE));
	error_set(err, ERROR_QUOTA, "tenant %s is over its quota: request_rate is %ju a second",
		  tenant->name, (uintmax_t)rate);
	return error_remedy(err, "wait a second and try again");
}

int tenant_admit_request(struct manager *manager, const struct caller *caller,
			 struct tenant_ticket *ticket, struct error *err)
{
	struct tenant *tenant = tenant_find(manager, caller->tenant, err);

	if (!tenant)
		return -1;

	struct amounts used = { .of[RESOURCE_CONNECTIONS] = tenant->open_requests + 1 };
	if (spend_request(tenant, err) < 0 || tenant_check_quotas(tenant, &used, err) < 0)
		return -1;
	tenant->open_requests++;
	ticket->tenant = tenant;
	return 0;
}

int tenant_charge(struct tenant_ticket *ticket, uint64_t bytes, struct error *err)
{
	struct tenant *tenant = ticket->tenant;

	if (tenant->ceiling && tenant->held_bytes + bytes > MOST_HELD_BYTES) {
		error_set(err, ERROR_QUOTA, "tenant %s has %ju MiB of requests and replies in hand",
			  tenant->name, (uintmax_t)(MOST_HELD_BYTES / MIB));
		return error_remedy(err, "finish or close some, and try again");
	}
	tenant->held_bytes += bytes;
	ticket->bytes += bytes;
	return 0;
}

void tenant_refund(struct tenant_ticket *ticket)
{
	if (ticket->tenant)
		ticket->tenant->held_bytes -= ticket->bytes;
	ticket->bytes = 0;
}

void tenant_release_request(struct tenant_ticket *ticket)
{
	tenant_refund(ticket);
	if (ticket->tenant)
		ticket->tenant->open_requests--;
	ticket->tenant = NULL;
}
