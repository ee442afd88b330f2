#include "netns/inspector/request.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

/* Returns what is before `separator`, which is there, and moves `*rest` past it. */
static char *cut(char **rest, const char *separator)
{
	char *start = *rest, *end = strstr(start, separator);

	*end = '\0';
	*rest = end + strlen(separator);
	return start;
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

static void split_target(struct request *request, const char *target)
{
	if (*target != '/' && *target != '*') {
		request->authority = strstr(target, "://") + strlen("://");
		request->authority_length = strcspn(request->authority, "/?");
		target = request->authority + request->authority_length;
	}
	request->path_length = strcspn(target, "?");
	request->query = target + request->path_length;
	request->path = request->path_length ? target : "/";
	request->path_length += request->path_length == 0;
}

bool request_header_is(const struct request_header *header, const char *name)
{
	const char *given = header->name;

	while (*name && *given &&
	       (isalnum((unsigned char)*given) ? tolower((unsigned char)*given) : '-') == *name) {
		given++;
		name++;
	}
	return !*given && !*name;
}

const char *request_header_value(const struct request *request, const char *name)
{
	for (size_t i = 0; i < request->header_count; i++)
		if (request_header_is(&request->headers[i], name))
			return request->headers[i].value;
	return NULL;
}

static bool announces_body(const struct request_header *header)
{
	return request_header_is(header, "transfer-encoding") ||
	       (request_header_is(header, "content-length") &&
		header->value[strspn(header->value, "0")]);
}

int request_parse(char *head, struct request *out, struct error *err)
{
	char *line = cut(&head, "\r\n");

	*out = (struct request){ .method = cut(&line, " ") };
	split_target(out, cut(&line, " "));
	out->version = line;
	if (*out->path == '*' && (out->path_length > 1 || *out->query))
		return error_set(err, ERROR_INVALID, "the HTTP request is malformed");
	while (*(line = cut(&head, "\r\n"))) {
		if (out->header_count == REQUEST_MAX_HEADERS)
			return error_set(err, ERROR_INVALID,
					 "the HTTP request has more than %d headers",
					 REQUEST_MAX_HEADERS);

		struct request_header *header = &out->headers[out->header_count++];
		header->name = cut(&line, ":");
		header->value = trim(line);
		out->has_body |= announces_body(header);
	}
	return 0;
}
