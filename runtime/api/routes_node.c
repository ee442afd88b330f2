/* This node's state, and draining it. See docs/cluster.md. */
#include "runtime/api/routes.h"

#include "runtime/manager/node.h"

static json_t *answer_node(struct call *call, struct error *err)
{
	return json_built(node_describe(call->manager), err);
}

static json_t *answer_drain(struct call *call, struct error *err)
{
	node_set_draining(call->manager, true);
	return answer_node(call, err);
}

static json_t *answer_drain_cancel(struct call *call, struct error *err)
{
	node_set_draining(call->manager, false);
	return answer_node(call, err);
}

const struct route routes_node[] = {
	{ "GET", "/v1/node", AUTHORITY_OPERATOR, .answer = answer_node },
	{ "POST", "/v1/node/drain", AUTHORITY_OPERATOR, .answer = answer_drain },
	{ "DELETE", "/v1/node/drain", AUTHORITY_OPERATOR, .answer = answer_drain_cancel },
	{ 0 },
};
