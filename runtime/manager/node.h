/* The manager as one node of several: its name, its room, and its drain. See docs/cluster.md. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/identifier.h"
#include "runtime/manager/manager.h"

/* Or "" if it has none. */
const char *node_name(const struct manager *manager);

/* An id by which a proxy can find this node. */
MUST_CHECK int node_make_id(const struct manager *manager, char out[IDENTIFIER_SIZE],
			    struct error *err);

/* ERROR_NODE_UNAVAILABLE unless `name` is this node's. */
MUST_CHECK int node_check_name(const struct manager *manager, const char *name, struct error *err);

/* For a reference that was not found here: fails likewise if it is another node's id. */
MUST_CHECK int node_check_id(const struct manager *manager, const char *reference,
			     struct error *err);

/* ERROR_UNAVAILABLE while it takes no new session. */
MUST_CHECK int node_check_open(const struct manager *manager, struct error *err);

/* A drain lasts until it is cancelled or the manager ends. */
void node_set_draining(struct manager *manager, bool draining);

/* The capacity is the operator's setting, or what the host's limits leave if that is less. */
struct node_load {
	struct amounts used, capacity;
};

struct node_load node_measure(struct manager *manager);

/* ERROR_UNAVAILABLE if its sessions, with a new one that is already listed, are too many. */
MUST_CHECK int node_check_room(struct manager *manager, struct error *err);

/* The free share of its scarcest resource, rounded up; 0 while it should be sent no session. */
unsigned node_free_percent(struct manager *manager);

json_t *node_describe(struct manager *manager);
