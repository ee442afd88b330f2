/* Setting, listing and removing secrets. No reply holds a value. */
#include "runtime/api/routes.h"

#include "runtime/manager/secret_store.h"

static int serve_secret_put(struct call *call, struct error *err)
{
	json_t *secret =
		secret_store_put(call->manager, &call->caller, call->operands[0], call->body, err);

	if (!secret)
		return -1;
	call_reply(call, json_whole(secret, "version") == 1 ? 201 : 200, secret, err);
	return 0;
}

static json_t *answer_secret_list(struct call *call, struct error *err)
{
	return secret_store_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_secret_show(struct call *call, struct error *err)
{
	return secret_store_show(call->manager, &call->caller, call->operands[0], err);
}

static json_t *answer_secret_remove(struct call *call, struct error *err)
{
	return secret_store_remove(call->manager, &call->caller, call->operands[0], err);
}

const struct route routes_secrets[] = {
	{ "GET", "/v1/secrets", AUTHORITY_TENANT, .query = PAGED, .answer = answer_secret_list },
	{ "PUT", "/v1/secrets/*", AUTHORITY_TENANT, BODY_JSON, .serve = serve_secret_put },
	{ "GET", "/v1/secrets/*", AUTHORITY_TENANT, .answer = answer_secret_show },
	{ "DELETE", "/v1/secrets/*", AUTHORITY_TENANT, .answer = answer_secret_remove },
	{ 0 },
};
