#include "runtime/api/e2b/envelope.h"

#include <endian.h>
#include <string.h>

ssize_t envelope_measure(const void *data, size_t length, size_t most, struct error *err)
{
	const uint8_t *header = data;
	uint32_t size;

	if (length < ENVELOPE_HEADER_SIZE)
		return 0;
	if (header[0] != 0) {
		error_set(err, ERROR_INVALID, "a Connect message has the flags 0x%02x", header[0]);
		return error_remedy(err, "send JSON in envelopes, with no compression");
	}
	memcpy(&size, header + 1, sizeof(size));
	size = be32toh(size);
	if (size > most)
		return error_set(err, ERROR_TOO_LARGE, "a Connect message is over %zu bytes", most);
	return length - ENVELOPE_HEADER_SIZE < size ? 0 : ENVELOPE_HEADER_SIZE + (ssize_t)size;
}

int envelope_unwrap(const char **data, size_t *length, struct error *err)
{
	ssize_t size = envelope_measure(*data, *length, UINT32_MAX, err);

	if (size < 0)
		return -1;
	if (size == 0 || (size_t)size != *length)
		return error_set(err, ERROR_INVALID, "the body is not one whole Connect message");
	*data += ENVELOPE_HEADER_SIZE;
	*length -= ENVELOPE_HEADER_SIZE;
	return 0;
}

void envelope_write_header(uint8_t header[ENVELOPE_HEADER_SIZE], uint8_t flags, uint32_t length)
{
	uint32_t size = htobe32(length);

	header[0] = flags;
	memcpy(header + 1, &size, sizeof(size));
}
