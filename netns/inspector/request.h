/* A request's head, taken apart once the gateway's strict parser has accepted it. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

#define REQUEST_MAX_HEAD (64 * 1024)
#define REQUEST_MAX_HEADERS 256

struct request_header {
	const char *name;
	const char *value; /* without surrounding blanks */
};

struct request {
	const char *method, *version;
	const char *authority; /* of an absolute URL, with `authority_length`; or NULL */
	size_t authority_length;
	const char *path; /* with `path_length`; "*" for the whole server */
	size_t path_length;
	const char *query; /* with its "?", or "" */
	struct request_header headers[REQUEST_MAX_HEADERS];
	size_t header_count;
	bool has_body;
};

/* `head` is terminated, and ends with its empty line. It is cut up, and `out` points into it. */
MUST_CHECK int request_parse(char *head, struct request *out, struct error *err);

/* Ignores case, and reads any punctuation as "-", as CGI and PHP do. `name` is in lower case. */
bool request_header_is(const struct request_header *header, const char *name);

/* The value of the first header called `name`, or NULL. */
const char *request_header_value(const struct request *request, const char *name);
