/* Connect's framing of a stream: a flag byte, a length in four big-endian bytes, and a message. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "runtime/base/error.h"

#define ENVELOPE_HEADER_SIZE 5
#define ENVELOPE_LAST 2 /* the flag of a reply's last one */

/*
 * Returns the size of the envelope that `data` starts with, header included, or 0 if it is not all
 * there yet. It reads only the header. A message of over `most` bytes is an error.
 */
MUST_CHECK ssize_t envelope_measure(const void *data, size_t length, size_t most,
				    struct error *err);

/* For a body that must be exactly one envelope: narrows it to the message. */
MUST_CHECK int envelope_unwrap(const char **data, size_t *length, struct error *err);

void envelope_write_header(uint8_t header[ENVELOPE_HEADER_SIZE], uint8_t flags, uint32_t length);
