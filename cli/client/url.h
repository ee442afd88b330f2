/* A request's path and query. Whatever a user typed is percent-encoded, so it stays one value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct url {
	char text[8192];
	size_t length;
	bool too_long; /* a request with such a URL is refused */
};

/* Starts with `route`, where a "*" stands for `segment`. Returns `url`. */
struct url *url_init(struct url *url, const char *route, const char *segment);

/* Adds to the path in the same way. */
void url_add_route(struct url *url, const char *route, const char *segment);

/* Does nothing if `value` is NULL. */
void url_add_query(struct url *url, const char *key, const char *value);
