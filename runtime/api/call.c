#include "runtime/api/call.h"

#include <string.h>
#include <sys/param.h>

const char *call_query(const struct call *call, const char *key)
{
	return json_string_value(json_array_get(json_object_get(call->target.query, key), 0));
}

int call_query_flag(const struct call *call, const char *key, bool *out, struct error *err)
{
	const char *text = call_query(call, key);

	if (!text)
		return 0;
	*out = !*text || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
	if (*out || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0)
		return 0;
	return error_set(err, ERROR_INVALID, "%s: expected true or false, not \"%s\"", key, text);
}

int call_parse_number(const char *text, int64_t *out, struct error *err)
{
	size_t digits = strspn(text, "0123456789");

	if (digits == 0 || digits > 18 || text[digits])
		return error_set(err, ERROR_INVALID, "expected a whole number, not \"%s\"", text);
	*out = strtoll(text, NULL, 10);
	return 0;
}

int call_query_number(const struct call *call, const char *key, int64_t *out, struct error *err)
{
	const char *text = call_query(call, key);

	return text && call_parse_number(text, out, err) < 0 ? error_prefix(err, "%s", key) : 0;
}

int call_event_start(const struct call *call, int64_t *after, struct error *err)
{
	int64_t asked = 0, page = 0;

	if (call_query_number(call, "after", &asked, err) < 0 ||
	    call_query_number(call, "page", &page, err) < 0)
		return -1;
	*after = MAX(asked, page);
	return 0;
}

void *call_defer(struct call *call, const struct http_hooks *hooks, size_t size, struct error *err)
{
	call->state = calloc(1, size);
	if (call->state)
		http_serve(call->http, hooks, call->state);
	else
		error_sys(err, "cannot hold the request");
	return call->state;
}

void call_reply(struct call *call, int status, json_t *body, const struct error *err)
{
	if (body)
		http_reply_json(call->http, status, body);
	else
		http_reply_error(call->http, err);
	json_decref(body);
}

void call_reply_image(struct call *call, json_t *image, const struct error *err)
{
	if (!http_reply_has_begun(call->http)) {
		call_reply(call, 201, json_incref(image), err);
		return;
	}

	AUTO_JSON json_t *members =
		image ? json_pack("{sO}", "image", image) : json_from_error(err);
	http_write_line(call->http, image ? "done" : "error", members);
	http_finish(call->http);
}

int call_find_repeat(const struct call *call, struct idempotency *room,
		     struct session_request *request, char id[IDENTIFIER_SIZE], struct error *err)
{
	const char *key = http_header(http_request(call->http), "idempotency-key");

	if (!*key)
		return 0;
	if (idempotency_prepare(room, key, call->body, err) < 0)
		return -1;
	request->idempotency = room;
	return idempotency_find(call->manager, &call->caller, room, id, err);
}
