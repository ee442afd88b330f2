/* Storing, listing and removing environments. */
#include "runtime/api/routes.h"

#include "runtime/manager/environment_store.h"

static int put(struct call *call, const char *name, struct error *err)
{
	struct environment_change change = { .document = call->body, .name = name };
	json_t *environment = environment_store_put(call->manager, &call->caller, &change, err);

	if (!environment)
		return -1;
	call_reply(call, change.created ? 201 : 200, environment, err);
	return 0;
}

static int serve_environment_create(struct call *call, struct error *err)
{
	return put(call, NULL, err);
}

static int serve_environment_put(struct call *call, struct error *err)
{
	return put(call, call->operands[0], err);
}

static json_t *answer_environment_list(struct call *call, struct error *err)
{
	return environment_store_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_environment_show(struct call *call, struct error *err)
{
	return environment_store_show(call->manager, &call->caller, call->operands[0], err);
}

static json_t *answer_environment_remove(struct call *call, struct error *err)
{
	return environment_store_remove(call->manager, &call->caller, call->operands[0], err);
}

const struct route routes_environments[] = {
	{ "POST", "/v1/environments", AUTHORITY_TENANT, BODY_JSON,
	  .serve = serve_environment_create },
	{ "GET", "/v1/environments", AUTHORITY_TENANT, .query = PAGED,
	  .answer = answer_environment_list },
	{ "PUT", "/v1/environments/*", AUTHORITY_TENANT, BODY_JSON,
	  .serve = serve_environment_put },
	{ "GET", "/v1/environments/*", AUTHORITY_TENANT, .answer = answer_environment_show },
	{ "DELETE", "/v1/environments/*", AUTHORITY_TENANT, .answer = answer_environment_remove },
	{ 0 },
};
