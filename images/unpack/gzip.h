/*
 * gzip, through zlib. libarchive's own filter skips each member's checksum, and would turn a
 * flipped bit into a wrong file without a word.
 */
#pragma once

#include <stdbool.h>

#include "images/unpack/input.h"

struct gzip;

bool gzip_has_magic(const uint8_t *head, size_t length);

/* Borrows `input`. */
struct gzip *gzip_open(struct input *input, struct error *err);

/* Points `*data` at the next bytes. Returns how many, or 0 after the last member. */
MUST_CHECK ssize_t gzip_read(struct gzip *gzip, const void **data, struct error *err);

void gzip_close(struct gzip *gzip);
