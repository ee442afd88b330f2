/* A queue of bytes that grows as needed. A zeroed one is empty. Callers bound its length. */
#pragma once

#include "runtime/base/error.h"

struct buffer {
	char *memory;
	size_t capacity;
	size_t start;
	size_t length;
};

static inline const char *buffer_data(const struct buffer *buffer)
{
	return buffer->memory ? buffer->memory + buffer->start : "";
}

/* Returns room for `size` bytes at the end; add what was stored there to `length`. */
char *buffer_reserve(struct buffer *buffer, size_t size, struct error *err);

MUST_CHECK int buffer_append(struct buffer *buffer, const void *data, size_t length,
			     struct error *err);

/* Drops bytes from the front. They stay readable until the buffer is next added to. */
void buffer_consume(struct buffer *buffer, size_t length);

void buffer_release(struct buffer *buffer);
