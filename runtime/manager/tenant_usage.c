/* What each tenant is using, against its quotas. */
#include "runtime/manager/metrics.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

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
