/* The archive's bytes as they arrive, a block at a time. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "runtime/base/error.h"

#define INPUT_BLOCK_SIZE (256 * 1024)

struct input {
	int fd;
	size_t peeked; /* bytes in `block` that have not been handed out */
	uint8_t block[INPUT_BLOCK_SIZE];
};

/* Waits for the first `length` bytes, or the end. Returns how many `block` holds. */
MUST_CHECK ssize_t input_peek(struct input *input, size_t length, struct error *err);

/* Puts the next bytes in `block`. Returns how many, or 0 at the end. */
MUST_CHECK ssize_t input_read(struct input *input, struct error *err);

/* Says that the archive is cut short or damaged, as `detail` shows. Returns -1. */
int input_damaged(struct error *err, const char *detail);
