#include "runtime/api/json_body.h"

#include <event2/buffer.h>

#include "runtime/api/e2b/envelope.h"
#include "runtime/api/routes.h"
#include "runtime/base/fields.h"

/* Each costs the loop microseconds and about 100 bytes, however short its text. */
#define MAX_JSON_VALUES 200000
#define MAX_JSON_VALUES_OF_TENANT 20000

int json_body_check_size(uint64_t length, struct error *err)
{
	if (length <= JSON_BODY_MAX_BYTES)
		return 0;
	error_set(err, ERROR_TOO_LARGE, "the request's body is over %ju MiB",
		  (uintmax_t)(JSON_BODY_MAX_BYTES / MIB));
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

json_t *json_body_parse(const char *text, size_t length, size_t most_values, struct error *err)
{
	if (count_values(text, length) <= most_values)
		return json_parse_object(text, length, err);
	error_set(err, ERROR_TOO_LARGE, "the request's body holds over %zu values", most_values);
	return NULL;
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

int json_body_read(struct call *call, struct evbuffer *input, struct error *err)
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
	call->body = json_body_parse(length ? text : "{}", length ?: 2, most, err);
	evbuffer_drain(input, evbuffer_get_length(input));
	if (!call->body)
		return -1;
	if (call->route->body == BODY_NONE)
		return fields_read(call->body, (const struct field[]){ { 0 } }, NULL, err);
	return 0;
}
