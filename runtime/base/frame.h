/*
 * The duplex exec stream between a client and the manager, after an HTTP Upgrade. A frame is a
 * type byte, a big-endian 32-bit length and that many bytes. docs/api.md gives the rules.
 */
#pragma once

#include <stdint.h>

#include "runtime/base/error.h"

#define FRAME_PROTOCOL "sessiond-exec/1"
#define FRAME_HEADER_SIZE 5
#define FRAME_MAX_PAYLOAD (1024 * 1024)

/* Input that a client may have unacknowledged and still be sure that its signals get through. */
#define FRAME_STDIN_WINDOW (256 * 1024)

enum frame_type {
	/* From the client. */
	FRAME_STDIN = 1,
	FRAME_STDIN_END = 2,
	FRAME_SIGNAL = 3,       /* 32 bits: the signal's number */
	FRAME_RESIZE = 4,       /* 32 bits: rows << 16 | columns */
	FRAME_CLOSE_OUTPUT = 5, /* 32 bits: 1 or 2, the stream whose reader has gone */

	/* From the manager. */
	FRAME_STARTED = 16, /* JSON */
	FRAME_STDOUT = 17,
	FRAME_STDERR = 18,
	FRAME_STDIN_ACK = 19, /* 32 bits: input bytes consumed since the last one */
	FRAME_EXIT = 20,      /* JSON; the last frame */
	FRAME_ERROR = 21,     /* JSON; the last frame */
};

struct frame_header {
	enum frame_type type;
	uint32_t length;
};

void frame_encode_header(uint8_t out[FRAME_HEADER_SIZE], enum frame_type type, uint32_t length);

/* Refuses an unknown type, and a length that the type cannot have. */
MUST_CHECK int frame_decode_header(const uint8_t in[FRAME_HEADER_SIZE], struct frame_header *out,
				   struct error *err);

void frame_encode_number(uint8_t out[4], uint32_t number);
uint32_t frame_decode_number(const uint8_t in[4]);
