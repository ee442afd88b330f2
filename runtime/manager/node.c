#include "runtime/manager/node.h"

#include <sys/param.h>

#include "runtime/base/log.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

const char *node_name(const struct manager *manager)
{
	return manager->config->node_name ?: "";
}

int node_make_id(const struct manager *manager, char out[IDENTIFIER_SIZE], struct error *err)
{
	if (identifier_make(out, err) < 0)
		return -1;
	if (*node_name(manager))
		snprintf(out + IDENTIFIER_LENGTH, IDENTIFIER_SIZE - IDENTIFIER_LENGTH, "-%s",
			 node_name(manager));
	return 0;
}

int node_check_name(const struct manager *manager, const char *name, struct error *err)
{
	if (strcmp(name, node_name(manager)) == 0)
		return 0;
	error_set(err, ERROR_NODE_UNAVAILABLE,
		  "node unavailable: this is for node %s, but reached %s%s", name,
		  *node_name(manager) ? "node " : "a manager with no node name",
		  node_name(manager));
	return error_remedy(err, "its sessions may still be running: try again, through the "
				 "cluster's proxy");
}

int node_check_id(const struct manager *manager, const char *reference, struct error *err)
{
	const char *name = identifier_node(reference);

	return name ? node_check_name(manager, name, err) : 0;
}

int node_check_open(const struct manager *manager, struct error *err)
{
	if (manager->stopping) {
		error_set(err, ERROR_UNAVAILABLE, "the manager is stopping");
		return error_remedy(err, "try again in a moment");
	}
	if (!manager->draining)
		return 0;
	error_set(err, ERROR_UNAVAILABLE, "this node is draining, and takes no new session");
	return error_remedy(err, "use another node; the operator can run `sessionctl drain "
				 "--cancel`");
}

void node_set_draining(struct manager *manager, bool draining)
{
	if (manager->draining != draining)
		log_line(draining ? "draining: new sessions are refused"
				  : "the drain is cancelled");
	manager->draining = draining;
}

struct node_load node_measure(struct manager *manager)
{
	struct node_load load = { tenant_session_usage(manager, NULL),
				  config_capacity(manager->config) };
	uint64_t *most = &load.capacity.of[RESOURCE_SESSIONS];

	/* The operator may have raised the limit since. */
	if (load.used.of[RESOURCE_SESSIONS] >= manager->room.sessions)
		manager->room = host_room_measure(&manager->cgroups);
	*most = MIN(*most, manager->room.sessions);
	return load;
}

int node_check_room(struct manager *manager, struct error *err)
{
	struct node_load load = node_measure(manager);
	char excess[128];
	int resource = amounts_find_excess(&load.used, &load.capacity, excess);

	if (resource < 0)
		return 0;
	metrics_count(manager, METRIC_QUOTA_REFUSALS, "capacity");
	if (load.used.of[RESOURCE_SESSIONS] > manager->room.sessions) {
		error_set(err, ERROR_UNAVAILABLE,
			  "this node is full: %s leaves room for no more sessions",
			  manager->room.limit);
		return error_remedy(err, "destroy some, or have the operator raise that limit");
	}

	/* The amounts would tell a tenant how much the others use. */
	error_set(err, ERROR_UNAVAILABLE, "this node is full: it is at its capacity for %s",
		  resource_name(resource));
	return error_remedy(err, "try again later, or on another node");
}

static unsigned free_percent(const struct manager *manager, const struct node_load *load)
{
	const uint64_t *used = load->used.of, *capacity = load->capacity.of;
	unsigned least = 100;

	if (manager->stopping || manager->draining || !declared_is_ready(manager->declared))
		return 0;
	for (int i = 0; i < RESOURCES_OF_SESSIONS; i++) {
		if (used[i] >= capacity[i])
			return 0;

		unsigned taken = (unsigned)(100.0 * (double)used[i] / (double)capacity[i]);
		least = MIN(least, 100 - MIN(taken, 99));
	}
	return least;
}

unsigned node_free_percent(struct manager *manager)
{
	struct node_load load = node_measure(manager);

	return free_percent(manager, &load);
}

json_t *node_describe(struct manager *manager)
{
	struct node_load load = node_measure(manager);
	const struct session *session;
	json_int_t sessions = 0;

	/* Unlike the load, this counts those that wait for a build. */
	TAILQ_FOREACH(session, &manager->sessions, entry)
		sessions++;
	return json_pack("{ss? sb sI si so so so}", "name", manager->config->node_name, "draining",
			 manager->draining, "sessions", sessions, "free_percent",
			 free_percent(manager, &load), "capacity",
			 amounts_describe(&load.capacity, RESOURCES_OF_SESSIONS), "usage",
			 amounts_describe(&load.used, RESOURCES_OF_SESSIONS), "declared",
			 declared_describe(manager->declared));
}
