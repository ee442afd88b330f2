/* A fixed stretch of bytes on their way from one socket to another. */
#pragma once

#include <string.h>

#include "runtime/api/http_parser.h"

/* A whole head must fit, since none of it may leave before its token is checked. */
#define WINDOW_SIZE HTTP_MAX_HEAD

struct window {
	size_t start, end;
	char bytes[WINDOW_SIZE];
};

static inline size_t window_length(const struct window *window)
{
	return window->end - window->start;
}

static inline const char *window_data(const struct window *window)
{
	return window->bytes + window->start;
}

static inline void window_drop(struct window *window, size_t length)
{
	window->start += length;
	if (window->start == window->end)
		window->start = window->end = 0;
}

/* Returns how many bytes may be put at window_tail(). This can move those that it holds. */
static inline size_t window_make_room(struct window *window)
{
	if (window->end == WINDOW_SIZE && window->start > 0) {
		memmove(window->bytes, window_data(window), window_length(window));
		window->end -= window->start;
		window->start = 0;
	}
	return WINDOW_SIZE - window->end;
}

static inline char *window_tail(struct window *window)
{
	return window->bytes + window->end;
}
