/* A text file as editors save it, turned into UTF-8 with no BOM and "\n" between lines. */
#pragma once

#include "runtime/base/error.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/*
 * Reads UTF-8, UTF-16 and UTF-32, with any line ending. Returns a terminated string that the caller
 * frees. Bytes that are not text are an error that names their line.
 */
char *text_file_decode(const char *bytes, size_t length, struct error *err);

/* The line, from 1, that holds byte `offset` of a decoded text. */
size_t text_file_line_at(const char *text, size_t offset);
