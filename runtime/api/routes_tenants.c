/* Tenants and their tokens. */
#include "runtime/api/routes.h"

#include "runtime/api/router.h"
#include "runtime/manager/events.h"
#include "runtime/manager/token.h"

static int serve_tenant_add(struct call *call, struct error *err)
{
	call_reply(call, 201, tenant_add(call->manager, &call->caller, call->body, err), err);
	return 0;
}

static json_t *answer_tenant_list(struct call *call, struct error *err)
{
	return tenant_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_tenant_show(struct call *call, struct error *err)
{
	return tenant_show(call->manager, &call->caller, call->operands[0], err);
}

static json_t *answer_tenant_update(struct call *call, struct error *err)
{
	return tenant_update(call->manager, &call->caller, call->operands[0], call->body, err);
}

static json_t *answer_tenant_remove(struct call *call, struct error *err)
{
	json_t *tenant = tenant_remove(call->manager, &call->caller, call->operands[0], err);

	router_cut_invalid_tokens(call);
	return tenant;
}

static json_t *answer_tenant_events(struct call *call, struct error *err)
{
	const char *name = call->operands[0];
	int64_t after = 0;

	if (tenant_check_visible(call->manager, &call->caller, name, err) < 0 ||
	    call_event_start(call, &after, err) < 0)
		return NULL;
	return events_read_for_tenant(call->manager, name, after, call->page.limit, err);
}

static int serve_token_create(struct call *call, struct error *err)
{
	call_reply(call, 201, token_create(call->manager, &call->caller, call->body, err), err);
	return 0;
}

static json_t *answer_token_list(struct call *call, struct error *err)
{
	return token_list(call->manager, &call->caller, &call->page, err);
}

static json_t *answer_token_revoke(struct call *call, struct error *err)
{
	json_t *token = token_revoke(call->manager, &call->caller, call->operands[0], err);

	router_cut_invalid_tokens(call);
	return token;
}

const struct route routes_tenants[] = {
	{ "POST", "/v1/tenants", AUTHORITY_OPERATOR, BODY_JSON, .serve = serve_tenant_add },
	{ "GET", "/v1/tenants", AUTHORITY_TENANT, .query = PAGED, .answer = answer_tenant_list },
	{ "GET", "/v1/tenants/*", AUTHORITY_TENANT, .answer = answer_tenant_show },
	{ "PATCH", "/v1/tenants/*", AUTHORITY_OPERATOR, BODY_JSON, .answer = answer_tenant_update },
	{ "DELETE", "/v1/tenants/*", AUTHORITY_OPERATOR, .answer = answer_tenant_remove },
	{ "GET", "/v1/tenants/*/events", AUTHORITY_TENANT, .query = PAGED " after",
	  .answer = answer_tenant_events },
	{ "POST", "/v1/tokens", AUTHORITY_TENANT, BODY_JSON, .serve = serve_token_create },
	{ "GET", "/v1/tokens", AUTHORITY_TENANT, .query = PAGED, .answer = answer_token_list },
	{ "DELETE", "/v1/tokens/*", AUTHORITY_TENANT, .answer = answer_token_revoke },
	{ 0 },
};
