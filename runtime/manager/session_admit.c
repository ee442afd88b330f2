#include "runtime/manager/session_admit.h"

#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/manager/node.h"
#include "runtime/manager/session_hosts.h"
#include "runtime/manager/volume.h"

/* 0 stands for none. */
static int64_t shorter(int64_t a, int64_t b)
{
	return a && b ? MIN(a, b) : MAX(a, b);
}

void session_admit_clamp_ttl(struct session *session, const struct tenant *tenant)
{
	struct environment *environment = session->environment;

	if (environment->ttl_ms)
		environment->ttl_ms = shorter(environment->ttl_ms, tenant->settings.max_ttl_ms);
}

int session_admit_lifetime(struct session *session, const struct tenant *tenant,
			   const struct environment *locked, struct error *err)
{
	const struct tenant_settings *settings = &tenant->settings;
	struct environment *environment = session->environment;
	int64_t longest = shorter(settings->max_ttl_ms, locked ? locked->ttl_ms : 0);
	int64_t longest_idle = locked ? locked->idle_timeout_ms : 0;
	int64_t now = clock_wall_ms();
	char text[UNITS_TEXT_SIZE];

	if (!environment->ttl_ms)
		environment->ttl_ms = shorter(settings->ttl_ms, longest);
	if (!environment->idle_timeout_ms)
		environment->idle_timeout_ms = settings->idle_timeout_ms;
	if (longest && environment->ttl_ms > longest) {
		error_set(err, ERROR_FORBIDDEN, "ttl: tenant %s's sessions may last at most %s",
			  tenant->name, units_format_duration(text, longest));
		return error_remedy(err, "ask for less, or ask the operator to raise max_ttl");
	}
	session->lifetime = (struct lifetime){
		.expires_at = environment->ttl_ms ? now + environment->ttl_ms : 0,
		.latest_expiry = longest ? now + longest : 0,
		.idle_ms = environment->idle_timeout_ms,
		.longest_idle_ms = longest_idle,
	};
	return 0;
}

/* A quota means nothing unless the limits that it adds up are enforced. */
static void require_limits(struct limits *limits, const struct amounts *quotas)
{
	uint64_t cpus = quotas->of[RESOURCE_CPUS];

	limits->memory.asked |= quotas->of[RESOURCE_MEMORY] != UNLIMITED;
	limits->pids.asked |= quotas->of[RESOURCE_PIDS] != UNLIMITED;
	if (cpus != UNLIMITED && !limits->millicpus.value)
		limits->millicpus = (struct limit){ MIN(MAX(cpus, 10), 1000), true };
}

int session_admit_resources(struct session *session, struct error *err)
{
	struct manager *manager = session->manager;
	const struct tenant *tenant = tenant_find(manager, session->creator.tenant, err);
	struct limits *limits = &session->environment->limits;

	if (!tenant)
		return -1;
	require_limits(limits, &tenant->settings.quotas);

	struct amounts used = tenant_session_usage(manager, tenant->name);
	if (tenant_check_quotas(tenant, &used, err) < 0 ||
	    session_hosts_check_size(session, err) < 0 || volume_check_room(session, err) < 0 ||
	    node_check_room(manager, err) < 0 || session_budget_check_host(session, err) < 0)
		return -1;

	/* The default limits of a view of the host are no promise, so their absence is no news. */
	AUTO_JSON json_t *warnings =
		session->environment->host_view.on ? json_array() : json_incref(session->warnings);
	return cgroup_tree_check_limits(&manager->cgroups, limits, warnings, err);
}
