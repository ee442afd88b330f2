#include "runtime/api/router.h"

#include <event2/buffer.h>
#include <string.h>

#include "runtime/api/routes.h"
#include "runtime/base/fields.h"
#include "runtime/base/units.h"

#define MAX_JSON_BODY (8 * MIB)

static int find_route(struct call *call, struct error *err)
{
	const struct http_head *head = http_request(call->http);
	const char *path = json_string_value(head->target);
	char allowed[64] = "";
	size_t table = 0;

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

static int handle(struct call *call, struct error *err)
{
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

static int read_body(struct call *call, struct evbuffer *input, struct error *err)
{
	size_t length = evbuffer_get_length(input);
	const char *text = length ? (char *)evbuffer_pullup(input, -1) : "{}";

	if (!text)
		return error_sys(err, "cannot hold the request");
	call->body = json_parse_object(text, length ? length : strlen(text), err);
	evbuffer_drain(input, length);
	if (!call->body)
		return -1;
	if (call->route->body == BODY_NONE)
		return fields_read(call->body, (const struct field[]){ { 0 } }, NULL, err);
	return 0;
}

static void collect_body(void *context, struct evbuffer *input, bool ended)
{
	struct call *call = context;
	struct error err;

	if (evbuffer_get_length(input) > MAX_JSON_BODY) {
		too_large(&err);
	} else if (!ended) {
		return;
	} else {
		http_serve(call->http, NULL, NULL);
		if (read_body(call, input, &err) == 0 && handle(call, &err) == 0)
			return;
	}
	http_reply_error(call->http, &err);
}

static int begin(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_input = collect_body,
						 .window = MAX_JSON_BODY + 1 };
	const struct http_head *head = http_request(call->http);

	call->caller = CALLER_LOCAL;
	if (target_parse(&call->target, json_string_value(head->target), err) < 0 ||
	    find_route(call, err) < 0)
		return -1;
	if (call->route->body == BODY_RAW)
		return handle(call, err);
	if (head->content_length > MAX_JSON_BODY)
		return too_large(err);
	http_serve(call->http, &hooks, call);
	return 0;
}

static void *dispatch(void *context, struct http_connection *http)
{
	struct service *service = context;
	struct call *call = malloc(sizeof(*call));
	struct error err;

	if (!call) {
		error_sys(&err, "cannot hold the request");
		http_reply_error(http, &err);
		return NULL;
	}
	*call = (struct call){ .service = service, .manager = service->manager, .http = http };
	if (begin(call, &err) < 0)
		http_reply_error(http, &err);
	return call;
}

static void release(void *context)
{
	struct call *call = context;

	target_release(&call->target);
	json_decref(call->body);
	free(call->state);
	free(call);
}

const struct http_service router = { dispatch, release };
