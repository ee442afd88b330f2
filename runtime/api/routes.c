#include "runtime/api/routes.h"

static const struct route *const tables[] = {
	routes_sessions, routes_tools,   routes_hold,     routes_events,       routes_exec,
	routes_network,  routes_files,   routes_ports,    routes_volumes,      routes_images,
	routes_pull,     routes_build,   routes_snapshot, routes_environments, routes_secrets,
	routes_tenants,  routes_console, routes_node,     routes_manager,
};

const struct route *routes_next(const struct route *previous, size_t *table)
{
	const struct route *route = previous ? previous + 1 : tables[0];

	if (!previous)
		*table = 0;
	while (!route->path) {
		if (++*table == COUNT_OF(tables))
			return NULL;
		route = tables[*table];
	}
	return route;
}
