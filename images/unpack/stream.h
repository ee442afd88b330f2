/* The input with its compression undone: none, gzip, xz, zstd or bzip2, known by content. */
#pragma once

#include <sys/types.h>

#include "runtime/base/error.h"

struct stream;

/* Borrows `fd`, and waits for its first bytes. Empty input is an error. */
struct stream *stream_open(int fd, struct error *err);

/*
 * Points `*data` at the next bytes, which last until the next call. Returns how many, or 0 once
 * the input is read to its end and every checksum in it holds.
 */
MUST_CHECK ssize_t stream_read(struct stream *stream, const void **data, struct error *err);

void stream_close(struct stream *stream);
