#include "cli/client/buffer.h"

#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t size, struct error *err)
{
	if (buffer->start > 0 && buffer->start + buffer->length + size > buffer->capacity) {
		memmove(buffer->memory, buffer->memory + buffer->start, buffer->length);
		buffer->start = 0;
	}
	if (!buffer->memory || buffer->length + size > buffer->capacity) {
		size_t capacity = 2 * buffer->length + size + 1;
		char *larger = realloc(buffer->memory, capacity);

		if (!larger) {
			error_sys(err, "cannot allocate %zu bytes", capacity);
			return NULL;
		}
		buffer->memory = larger;
		buffer->capacity = capacity;
	}
	return buffer->memory + buffer->start + buffer->length;
}

int buffer_append(struct buffer *buffer, const void *data, size_t length, struct error *err)
{
	char *room = buffer_reserve(buffer, length, err);

	if (!room)
		return -1;
	if (length > 0)
		memcpy(room, data, length);
	buffer->length += length;
	return 0;
}

void buffer_consume(struct buffer *buffer, size_t length)
{
	buffer->length -= length;
	buffer->start = buffer->length ? buffer->start + length : 0;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->memory);
	*buffer = (struct buffer){ 0 };
}
