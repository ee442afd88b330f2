/*
 * A tenant's open requests, their rate and the memory that they hold. A narrowed token is handed to
 * an agent, so its requests count against smaller allowances too, and leave the tenant room to
 * destroy the session or revoke the token.
 */
#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/metrics.h"
#include "runtime/manager/tenant_state.h"

/* Of the manager's memory, for one tenant's JSON bodies and replies. */
#define MOST_HELD_BYTES (256 * MIB)

/* A bucket holds one second's requests. */
#define REFILL_MS 1000

static const struct {
	unsigned quarters;
	const char *who;
} levels[] = {
	[METER_TENANT] = { 4, "tenant" },
	[METER_NARROWED] = { 3, "the share for all narrowed tokens of tenant" },
	[METER_SESSION] = { 2, "the share for one session's tokens of tenant" },
};

static uint64_t share_of(uint64_t whole, enum meter_level level)
{
	if (whole == UNLIMITED || whole == 0)
		return whole;
	return MAX(1, whole / 4 * levels[level].quarters + whole % 4 * levels[level].quarters / 4);
}

/* The operator has no quota, so a token of one of its sessions shares in a new tenant's. */
static uint64_t allowance(const struct tenant *tenant, enum meter_level level,
			  enum resource resource)
{
	const struct tenant_settings *settings =
		tenant->ceiling ? &tenant->settings : &tenant->manager->config->tenant_defaults;

	return share_of(settings->quotas.of[resource], level);
}

static int over(const struct tenant *tenant, enum meter_level level, enum resource resource,
		struct error *err)
{
	bool is_rate = resource == RESOURCE_REQUEST_RATE;

	metrics_count(tenant->manager, METRIC_QUOTA_REFUSALS, resource_name(resource));
	error_set(err, ERROR_QUOTA, "%s %s is over its quota: %s is %ju%s", levels[level].who,
		  tenant->name, resource_name(resource),
		  (uintmax_t)allowance(tenant, level, resource),
		  is_rate ? " a second" : " at once");
	return error_remedy(err, is_rate ? "wait a second and try again"
					 : "finish or close some requests, and try again");
}

static int check_meter(const struct tenant *tenant, enum meter_level level,
		       struct request_meter *meter, struct error *err)
{
	double rate = (double)allowance(tenant, level, RESOURCE_REQUEST_RATE);
	int64_t now = clock_monotonic_ms();
	double earned = rate * (double)(now - meter->refilled_at) / REFILL_MS;

	meter->in_hand = MIN(rate, meter->in_hand + earned);
	meter->refilled_at = now;
	if (meter->in_hand < 1)
		return over(tenant, level, RESOURCE_REQUEST_RATE, err);
	if (meter->open >= allowance(tenant, level, RESOURCE_CONNECTIONS))
		return over(tenant, level, RESOURCE_CONNECTIONS, err);
	return 0;
}

/* On the way it frees those that are at rest, which a new one would equal. */
static struct request_meter *session_meter(struct tenant *tenant, const char *session)
{
	int64_t now = clock_monotonic_ms();
	struct session_meter **link = &tenant->session_meters;

	while (*link && strcmp((*link)->session, session) != 0) {
		struct session_meter *each = *link;

		if (each->meter.open || now - each->meter.refilled_at < REFILL_MS) {
			link = &each->next;
			continue;
		}
		*link = each->next;
		free(each);
	}
	if (!*link && (*link = calloc(1, sizeof(**link))))
		text_copy((*link)->session, sizeof((*link)->session), session);
	return *link ? &(*link)->meter : NULL;
}

int tenant_admit_request(struct manager *manager, const struct caller *caller,
			 struct tenant_ticket *ticket, struct error *err)
{
	struct tenant *tenant = tenant_find(manager, caller->tenant, err);
	struct tenant_ticket wanted = { .tenant = tenant };

	if (!tenant)
		return -1;
	if (tenant->ceiling)
		wanted.meters[METER_TENANT] = &tenant->requests;
	if (tenant->ceiling && *caller->session)
		wanted.meters[METER_NARROWED] = &tenant->narrowed_requests;
	if (*caller->session &&
	    !(wanted.meters[METER_SESSION] = session_meter(tenant, caller->session)))
		return error_sys(err, "cannot hold the request");

	/* Nothing is spent until all agree, or refused requests would drain the wider buckets. */
	for (int level = 0; level < METER_LEVEL_COUNT; level++)
		if (wanted.meters[level] &&
		    check_meter(tenant, level, wanted.meters[level], err) < 0)
			return -1;
	for (int level = 0; level < METER_LEVEL_COUNT; level++) {
		if (!wanted.meters[level])
			continue;
		wanted.meters[level]->in_hand--;
		wanted.meters[level]->open++;
	}
	*ticket = wanted;
	return 0;
}

void tenant_charge_at_least(struct tenant_ticket *ticket, uint64_t total)
{
	if (total <= ticket->bytes)
		return;
	for (int level = 0; level < METER_LEVEL_COUNT; level++)
		if (ticket->meters[level])
			ticket->meters[level]->held_bytes += total - ticket->bytes;
	ticket->bytes = total;
}

int tenant_charge(struct tenant_ticket *ticket, uint64_t bytes, struct error *err)
{
	for (int level = 0; level < METER_LEVEL_COUNT; level++) {
		const struct request_meter *meter = ticket->meters[level];
		uint64_t most = share_of(MOST_HELD_BYTES, level);

		if (!meter || meter->held_bytes + bytes <= most)
			continue;
		error_set(err, ERROR_QUOTA, "%s %s has %ju MiB of requests and replies in hand",
			  levels[level].who, ticket->tenant->name, (uintmax_t)(most / MIB));
		return error_remedy(err, "finish, read or close some, and try again");
	}
	tenant_charge_at_least(ticket, ticket->bytes + bytes);
	return 0;
}

void tenant_release_request(struct tenant_ticket *ticket)
{
	for (int level = 0; level < METER_LEVEL_COUNT; level++) {
		if (!ticket->meters[level])
			continue;
		ticket->meters[level]->held_bytes -= ticket->bytes;
		ticket->meters[level]->open--;
	}
	*ticket = (struct tenant_ticket){ 0 };
}

void tenant_free_meters(struct tenant *tenant)
{
	while (tenant->session_meters) {
		struct session_meter *first = tenant->session_meters;

		tenant->session_meters = first->next;
		free(first);
	}
}
