#include "runtime/manager/tool_fetch_process.h"

#include <ctype.h>
#include <string.h>

#include "runtime/manager/authority.h"
#include "runtime/manager/fetch/protocol.h"
#include "runtime/manager/helper_process.h"
#include "runtime/manager/inspector.h"

#define PROGRAM "session-fetch"
#define MAX_HEADERS 100

static bool is_one_line(const json_t *text)
{
	const unsigned char *bytes = (const unsigned char *)json_string_value(text);

	for (size_t i = 0; i < json_string_length(text); i++)
		if (iscntrl(bytes[i]) && bytes[i] != '\t')
			return false;
	return bytes;
}

static bool is_token(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("!#$%&'*+-.^_`|~", *c))
			return false;
	return *name;
}

int tool_fetch_field_url(json_t *value, void *member, struct error *err)
{
	const char *url = json_string_value(value);

	if (!is_one_line(value) || json_string_length(value) >= FETCH_MAX_URL ||
	    (strncasecmp(url, "http://", 7) != 0 && strncasecmp(url, "https://", 8) != 0))
		return error_set(err, ERROR_INVALID,
				 "expected an http:// or https:// URL of under %d bytes",
				 FETCH_MAX_URL);
	*(const char **)member = url;
	return 0;
}

int tool_fetch_field_method(json_t *value, void *member, struct error *err)
{
	static const char *const methods[] = { "GET",   "HEAD",   "POST",    "PUT",
					       "PATCH", "DELETE", "OPTIONS", NULL };
	int choice = field_choice(value, methods, err);

	if (choice < 0)
		return -1;
	*(const char **)member = methods[choice];
	return 0;
}

int tool_fetch_field_headers(json_t *value, void *member, struct error *err)
{
	const char *name;
	json_t *text;

	if (field_object(value, member, err) < 0)
		return -1;
	if (json_object_size(value) > MAX_HEADERS)
		return error_set(err, ERROR_INVALID, "expected at most %d", MAX_HEADERS);
	json_object_foreach(value, name, text)
		if (!is_token(name) || !is_one_line(text))
			return error_set(err, ERROR_INVALID,
					 "\"%s\": expected a header's name, and one line of text",
					 name);
	return 0;
}

static int write_request(const struct session *session, const struct tool_arguments *arguments,
			 struct error *err)
{
	CLEANUP(authority_clear) struct trust_files trust = { 0 };

	if (authority_prepare(session, &trust, err) < 0)
		return -1;

	AUTO_JSON json_t *request = json_pack(
		"{si sI ss ss? ss ss sO? sO? sI}", "version", FETCH_PROTOCOL_VERSION, "id",
		(json_int_t)session->first_id, "trust_store",
		inspector_trust_store(session->manager), "authority", trust.authority, "url",
		arguments->url, "method", arguments->method ?: (arguments->body ? "POST" : "GET"),
		"headers", arguments->headers, "body", arguments->body, "limit",
		(json_int_t)arguments->limit);
	return helper_process_request(PROGRAM, request, err);
}

int tool_fetch_process_start(const struct session *session, const struct tool_arguments *arguments,
			     int *answer_fd, struct error *err)
{
	AUTO_CLOSE int request_fd = write_request(session, arguments, err);
	AUTO_CLOSE int far_answer =
		request_fd < 0 ? -1 : helper_process_pipe(PROGRAM, answer_fd, err);

	if (far_answer < 0)
		return -1;
	return helper_process_start(PROGRAM, NULL,
				    (int[]){ request_fd, session->pidfd, far_answer }, 3, err);
}
