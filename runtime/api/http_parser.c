#include "runtime/api/http_parser.h"

#include <ctype.h>
#include <event2/buffer.h>
#include <string.h>

/* Trailers come through the same hooks, and are dropped: they must not add to the headers. */
static int on_token(llhttp_t *llhttp, const char *at, size_t length)
{
	struct http_parser *parser = llhttp->data;

	if (parser->progress != HTTP_IN_HEAD)
		return 0;
	parser->head_size += length;
	return parser->head_size > HTTP_MAX_HEAD ? -1 : evbuffer_add(parser->token, at, length);
}

static json_t *take_token(struct http_parser *parser, bool lower_case)
{
	size_t length = evbuffer_get_length(parser->token);
	char *text = (char *)evbuffer_pullup(parser->token, -1);
	size_t kept = length;

	if (length && !text)
		return NULL;
	for (size_t i = 0; lower_case && i < length; i++)
		text[i] = tolower((unsigned char)text[i]);
	while (kept && isblank((unsigned char)text[kept - 1]))
		kept--;

	json_t *token = json_stringn_nocheck(kept ? text : "", kept);
	evbuffer_drain(parser->token, length);
	return token;
}

static int on_target(llhttp_t *llhttp)
{
	struct http_parser *parser = llhttp->data;

	parser->head.target = take_token(parser, false);
	return parser->head.target ? 0 : -1;
}

static int on_name(llhttp_t *llhttp)
{
	struct http_parser *parser = llhttp->data;

	json_decref(parser->name);
	parser->name = take_token(parser, true);
	return parser->name ? 0 : -1;
}

static int on_value(llhttp_t *llhttp)
{
	struct http_parser *parser = llhttp->data;
	const char *name = json_string_value(parser->name);

	if (parser->progress != HTTP_IN_HEAD)
		return 0;
	if (++parser->header_count > HTTP_MAX_HEADERS)
		return -1;

	const char *earlier = json_text(parser->head.headers, name, NULL);
	if (earlier && (evbuffer_prepend(parser->token, ", ", 2) < 0 ||
			evbuffer_prepend(parser->token, earlier, strlen(earlier)) < 0))
		return -1;
	return json_object_set_new_nocheck(parser->head.headers, name, take_token(parser, false));
}

static int on_head(llhttp_t *llhttp)
{
	struct http_parser *parser = llhttp->data;

	parser->head.method = llhttp_method_name(llhttp->method);
	parser->head.content_length = llhttp->content_length;
	parser->head.is_version_1_0 = llhttp->http_major == 1 && llhttp->http_minor == 0;
	parser->head.keep_alive = llhttp_should_keep_alive(llhttp) && !parser->head.is_version_1_0;
	if (llhttp->http_major != 1 || !parser->head.target)
		return -1;
	parser->progress = HTTP_IN_BODY;
	return 0;
}

static int on_body(llhttp_t *llhttp, const char *at, size_t length)
{
	const struct http_parser *parser = llhttp->data;

	return parser->body ? evbuffer_add(parser->body, at, length) : 0;
}

static int on_end(llhttp_t *llhttp)
{
	struct http_parser *parser = llhttp->data;

	parser->progress = HTTP_COMPLETE;
	return HPE_PAUSED;
}

static const llhttp_settings_t hooks = {
	.on_url = on_token,
	.on_url_complete = on_target,
	.on_header_field = on_token,
	.on_header_field_complete = on_name,
	.on_header_value = on_token,
	.on_header_value_complete = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

void http_parser_release(struct http_parser *parser)
{
	json_decref(parser->head.target);
	json_decref(parser->head.headers);
	json_decref(parser->name);
	if (parser->token)
		evbuffer_free(parser->token);
	*parser = (struct http_parser){ 0 };
}

int http_parser_reset(struct http_parser *parser, struct evbuffer *body, struct error *err)
{
	http_parser_release(parser);
	llhttp_init(&parser->llhttp, HTTP_REQUEST, &hooks);
	parser->llhttp.data = parser;
	parser->body = body;
	parser->token = evbuffer_new();
	parser->head.headers = json_object();
	if (!parser->token || !parser->head.headers)
		return error_sys(err, "cannot hold the request");
	return 0;
}

int http_parser_head_too_large(struct error *err)
{
	return error_set(err, ERROR_TOO_LARGE, "the request's head is over %zu KiB or %d headers",
			 HTTP_MAX_HEAD / 1024, HTTP_MAX_HEADERS);
}

ssize_t http_parser_feed(struct http_parser *parser, const char *data, size_t length,
			 struct error *err)
{
	if (parser->progress == HTTP_COMPLETE)
		return 0;

	llhttp_errno_t status = llhttp_execute(&parser->llhttp, data, length);
	if (status == HPE_OK)
		return length;
	if (status == HPE_PAUSED)
		return llhttp_get_error_pos(&parser->llhttp) - data;
	if (parser->head_size > HTTP_MAX_HEAD || parser->header_count > HTTP_MAX_HEADERS)
		return http_parser_head_too_large(err);
	return error_set(err, ERROR_INVALID, "not a valid HTTP/1.1 request: %s",
			 llhttp_get_error_reason(&parser->llhttp));
}

const char *http_header(const struct http_head *head, const char *name)
{
	return json_text(head->headers, name, "");
}

bool http_header_has(const struct http_head *head, const char *name, const char *item)
{
	for (const char *at = http_header(head, name); *at; at += strcspn(at, ",")) {
		at += strspn(at, ", \t");
		if (strcspn(at, ",; \t") == strlen(item) &&
		    strncasecmp(at, item, strlen(item)) == 0)
			return true;
	}
	return false;
}
