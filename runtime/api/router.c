#include "runtime/api/router.h"

#include <event2/buffer.h>
#include <string.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/envelope.h"
#include "runtime/api/local_console.h"
#include "runtime/api/node_guard.h"
#include "runtime/api/routes.h"
#include "runtime/base/clock.h"
#include "runtime/base/fields.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/metrics.h"
#include "runtime/manager/token.h"

#define MAX_JSON_BODY (8 * MIB)

/* Each costs the loop microseconds and about 100 bytes, however short its text. */
#define MAX_JSON_VALUES 200000
#define MAX_JSON_VALUES_OF_TENANT 20000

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

static int handle(struct call *call, struct error *err)
{
	if (node_guard_declared(call, err) < 0)
		return -1;
	if (call->route->serve)
		return call->route->serve(call, err);
	call_reply(call, 200, call->route->answer(call, err), err);
	return 0;
}

static int too_large(struct error *err)
{
	error_set(err, ERROR_TOO_LARGE, "the request's body is over %ju MiB",
		  (uintmax_t)(MAX_JSON_BODY / MIB));
	return error_remedy(err, "send bulky input as a stream or a file");
}

/* At least how many values there are, if the text is JSON. */
static size_t count_values(const char *text, size_t length)
{
	bool in_string = false;
	size_t count = 0;

	for (size_t i = 0; i < length; i++) {
		if (in_string && text[i] == '\\')
			i++;
		else if (text[i] == '"')
			in_string = !in_string;
		else if (!in_string)
			count += text[i] == ',' || text[i] == '[' || text[i] == '{';
	}
	return count;
}

/* HAProxy removes Upgrade from a request with a body, so such a body may come as a header. */
static int find_upgrade_body(const struct http_head *head, const char **text, size_t *length,
			     struct error *err)
{
	bool upgrades = *http_header(head, "upgrade");

	if (!upgrades && *http_header(head, "sessiond-needs-upgrade")) {
		error_set(err, ERROR_UPGRADE, "a proxy has removed the request's Upgrade header");
		return error_remedy(err, "through a proxy that passes upgrades, a command's "
					 "arguments and variables can come to about 24 KiB");
	}
	if (upgrades && *length == 0) {
		*text = http_header(head, "sessiond-body");
		*length = strlen(*text);
	}
	return 0;
}

static int read_body(struct call *call, struct evbuffer *input, struct error *err)
{
	size_t length = evbuffer_get_length(input);
	size_t most =
		caller_is_operator(&call->caller) ? MAX_JSON_VALUES : MAX_JSON_VALUES_OF_TENANT;
	const char *text = length ? (char *)evbuffer_pullup(input, -1) : "";

	if (!text)
		return error_sys(err, "cannot hold the request");
	if (find_upgrade_body(http_request(call->http), &text, &length, err) < 0)
		return -1;
	if (call->route->body == BODY_ENVELOPE && envelope_unwrap(&text, &length, err) < 0)
		return -1;
	if (count_values(text, length) > most)
		return error_set(err, ERROR_TOO_LARGE, "the request's body holds over %zu values",
				 most);
	call->body = json_parse_object(length ? text : "{}", length ?: 2, err);
	evbuffer_drain(input, evbuffer_get_length(input));
	if (!call->body)
		return -1;
	if (call->route->body == BODY_NONE)
		return fields_read(call->body, (const struct field[]){ { 0 } }, NULL, err);
	return 0;
}

static int take_body(struct call *call, struct evbuffer *input, bool ended, struct error *err)
{
	size_t length = evbuffer_get_length(input);

	if (length > MAX_JSON_BODY)
		return too_large(err);
	if (tenant_charge(&call->ticket, length - call->ticket.bytes, err) < 0)
		return -1;
	if (!ended)
		return 0;
	http_serve(call->http, NULL, NULL);

	/* The body may have been held back until after the token ended. */
	if (token_check(call->manager, &call->caller, err) < 0 || read_body(call, input, err) < 0)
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
						 .window = MAX_JSON_BODY + 1 };
	const struct http_head *head = http_request(call->http);

	/* A bad target costs a request too. The route comes first only so that the log can name it.
	 */
	bool routed = target_parse(&call->target, json_string_value(head->target), err) == 0 &&
		      node_guard_take_prefix(call, err) == 0 && find_route(call, err) == 0;
	if (admit(call, err) < 0 || !routed || authorize(call, err) < 0)
		return -1;
	if (call->route->body == BODY_RAW)
		return handle(call, err);
	if (head->content_length > MAX_JSON_BODY)
		return too_large(err);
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
	tenant_release_request(&call->ticket);
	target_release(&call->target);
	json_decref(call->body);
	free(call->state);
	free(call);
}

const struct http_service router = { open_call, dispatch, charge_reply, audit_refusal, release };
