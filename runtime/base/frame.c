#include "runtime/base/frame.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <string.h>

void frame_encode_number(uint8_t out[4], uint32_t number)
{
	uint32_t wire = htonl(number);

	memcpy(out, &wire, sizeof(wire));
}

uint32_t frame_decode_number(const uint8_t in[4])
{
	uint32_t wire;

	memcpy(&wire, in, sizeof(wire));
	return ntohl(wire);
}

void frame_encode_header(uint8_t out[FRAME_HEADER_SIZE], enum frame_type type, uint32_t length)
{
	out[0] = type;
	frame_encode_number(out + 1, length);
}

static bool is_well_formed(const struct frame_header *header)
{
	switch (header->type) {
	case FRAME_STDIN_END:
		return header->length == 0;
	case FRAME_SIGNAL:
	case FRAME_RESIZE:
	case FRAME_CLOSE_OUTPUT:
	case FRAME_STDIN_ACK:
		return header->length == 4;
	case FRAME_STDIN:
	case FRAME_STARTED:
	case FRAME_STDOUT:
	case FRAME_STDERR:
	case FRAME_EXIT:
	case FRAME_ERROR:
		return header->length <= FRAME_MAX_PAYLOAD;
	}
	return false;
}

int frame_decode_header(const uint8_t in[FRAME_HEADER_SIZE], struct frame_header *out,
			struct error *err)
{
	out->type = in[0];
	out->length = frame_decode_number(in + 1);
	if (!is_well_formed(out))
		return error_set(err, ERROR_INVALID, "%s has no frame of type %u and %u bytes",
				 FRAME_PROTOCOL, in[0], out->length);
	return 0;
}
