#include "runtime/api/router.h"

#include <event2/buffer.h>
#include <string.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/gateway_wait.h"
#include "runtime/api/json_body.h"
#include "runtime/api/local_console.h"
#include "runtime/api/node_guard.h"
#include "runtime/api/routes.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/metrics.h"
#include "runtime/manager/token.h"

static int find_route(struct call *call, struct error *err)
{
	const struct http_head *head = http_request(call->http);
	const char *path = json_string_value(head->target);
	char allowed[64] = "";
	size_t table = 0;

	if (e2b_claims(&call->target))
		return e2b_find_route(call, err);
	for (const struct route *route = NULL; (route = routes_next(route, &table));) {
		if (!target_matches(&call->target, route->path, call->operands))
			continue;
		if (strcmp(route->method, head->method) == 0) {
			call->route = route;
			return target_check_query(&call->target, route->query ? route->query : "",
						  err);
		}
		snprintf(strchr(allowed, '\0'), sizeof(allowed) - strlen(allowed), "%s%s",
			 *allowed ? ", " : "", route->method);
	}
	if (!*allowed) {
		error_set(err, ERROR_NOT_FOUND, "there is no route %.*s", (int)strcspn(path, "?"),
			  path);
		return error_remedy(err, "see docs/api.md");
	}
	http_add_header(call->http, "Allow", allowed);
	error_set(err, ERROR_METHOD, "this route does not take %s", head->method);
	return error_remedy(err, "use %s", allowed);
}

static int authorize(const struct call *call, struct error *err)
{
	static const char *const holders[] = {
		[AUTHORITY_OPERATOR] = "the operator",
		[AUTHORITY_TENANT] = "a token that is not narrowed to one session",
		[AUTHORITY_SESSION] = "a token that may change the session, not only use it",
	};
	char label[128];

	snprintf(label, sizeof(label), "%s %s", call->route->method, call->route->path);
	metrics_count(call->manager, METRIC_REQUESTS, label);
	if (call->caller.authority <= call->route->needs)
		return local_console_authorize(call, err);
	error_set(err, ERROR_FORBIDDEN, "this route is for %s", holders[call->route->needs]);
	return error_remedy(err, "ask whoever gave you this token to do it, or for a wider token");
}

static int read_page(struct call *call, struct error *err)
{
	int64_t limit = PAGE_DEFAULT_LIMIT;

	if (call_query_number(call, "limit", &limit, err) < 0)
		return -1;
	call->page = (struct page){ .after = call_query(call, "page"), .limit = limit };
	if (limit < 1 || limit > PAGE_MAX_LIMIT)
		return error_set(err, ERROR_INVALID, "limit: expected 1 to %d", PAGE_MAX_LIMIT);
	return 0;
}

static int handle(struct call *call, struct error *err)
{
	if (read_page(call, err) < 0 || node_guard_declared(call, err) < 0)
		return -1;
	if (call->route->serve)
		return call->route->serve(call, err);
	call_reply(call, 200, call->route->answer(call, err), err);
	return 0;
}

static int take_body(struct call *call, struct evbuffer *input, bool ended, struct error *err)
{
	size_t length = evbuffer_get_length(input);

	if (json_body_check_size(length, err) < 0 ||
	    tenant_charge(&call->ticket, length - call->ticket.bytes, err) < 0)
		return -1;
	if (!ended)
		return 0;
	http_serve(call->http, NULL, NULL);

	/* The body may have been held back until after the token ended. */
	if (token_check(call->manager, &call->caller, err) < 0 ||
	    json_body_read(call, input, err) < 0)
		return -1;
	return handle(call, err);
}

static void collect_body(void *context, struct evbuffer *input, bool ended)
{
	struct call *call = context;
	struct error err;

	if (take_body(call, input, ended, &err) < 0)
		http_reply_error(call->http, &err);
}

static bool may_stay(void *context, const struct caller *caller)
{
	const struct call *call = context;
	struct error err;

	return caller == http_caller(call->http) || token_check(call->manager, caller, &err) == 0;
}

void router_cut_invalid_tokens(const struct call *call)
{
	http_server_cut(&call->service->server, may_stay, (void *)call);
}

static bool has_another_token(void *context, const struct caller *caller)
{
	return strcmp(caller->token, context) != 0;
}

static void on_token_expiry(void *context)
{
	struct call *call = context;

	http_server_cut(&call->service->server, has_another_token, call->caller.token);
}

static int admit(struct call *call, struct error *err)
{
	if (tenant_admit_request(call->manager, &call->caller, &call->ticket, err) < 0) {
		http_add_header(call->http, "Retry-After", "1");
		return -1;
	}
	if (call->caller.expires_at) {
		wakeup_init(&call->token_expiry, call->service->base, on_token_expiry, call);
		wakeup_after(&call->token_expiry, call->caller.expires_at - clock_wall_ms());
	}
	return 0;
}

static int begin(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_input = collect_body,
						 .window = JSON_BODY_MAX_BYTES + 1 };
	const struct http_head *head = http_request(call->http);

	/* A bad target costs a request too. Routing is first only so that the log can name it. */
	bool routed = target_parse(&call->target, json_string_value(head->target), err) == 0 &&
		      node_guard_take_prefix(call, err) == 0 && find_route(call, err) == 0;
	if (admit(call, err) < 0 || !routed || authorize(call, err) < 0)
		return -1;
	if (call->route->body == BODY_RAW)
		return handle(call, err);
	if (json_body_check_size(head->content_length, err) < 0)
		return -1;
	http_serve(call->http, &hooks, call);
	return 0;
}

static void *open_call(void *context, struct http_connection *http)
{
	struct service *service = context;
	struct call *call = malloc(sizeof(*call));
	struct error err;

	if (!call) {
		error_sys(&err, "cannot hold the request");
		http_reply_error(http, &err);
		return NULL;
	}
	*call = (struct call){ .service = service,
			       .manager = service->manager,
			       .http = http,
			       .caller = *http_caller(http) };
	return call;
}

static void dispatch(void *context)
{
	struct call *call = context;
	struct error err;

	if (begin(call, &err) < 0)
		http_reply_error(call->http, &err);
}

/* Until the client has read it. While too much is unread, take_body() refuses each request. */
static void charge_reply(void *context, size_t length)
{
	struct call *call = context;

	tenant_charge_at_least(&call->ticket, length);
}

static void audit_refusal(void *context, const struct error *err)
{
	const struct call *call = context;
	const struct route *route = call->route;
	struct refused_request request = { 0 };
	int status = error_http_status(err->code);

	if (status != 403 && status != 429)
		return;
	if (route)
		request = (struct refused_request){ .method = route->method, .route = route->path };
	if (route && (text_starts_with(route->path, "/v1/sessions/*") || e2b_claims(&call->target)))
		request.session = call->operands[0];
	tenant_note_refusal(call->manager, &call->caller, &request, err);
}

static void release(void *context)
{
	struct call *call = context;

	wakeup_stop(&call->token_expiry);
	gateway_wait_abandon(call);
	tenant_release_request(&call->ticket);
	target_release(&call->target);
	json_decref(call->body);
	free(call->state);
	free(call);
}

const struct http_service router = { open_call, dispatch, charge_reply, audit_refusal, release };
