/* Turning untrusted bytes into text that is safe for terminals, logs and JSON. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Copies `in` as one line of valid UTF-8. Control characters, direction overrides and bytes that
 * are not UTF-8 become \xNN. Text that does not fit ends in "...". Escaping twice changes nothing.
 * `size` is at least 4. Returns `out`.
 */
char *text_escape(char *out, size_t size, const char *in, size_t length);

/* Copies `in` with U+FFFD for each bad byte. `out` holds 3 * length. Returns the bytes written. */
size_t text_repair_utf8(char *out, const char *in, size_t length);

/* How many bytes at the end of `in` begin a character that more input could complete: 0 to 3. */
size_t text_partial_utf8(const char *in, size_t length);

bool text_is_utf8(const char *in, size_t length);

/* Copies as much as fits, always terminated. Returns whether all of it did. */
bool text_copy(char *out, size_t size, const char *in);

/* Writes 2 * length lower-case digits and a terminator. */
void text_hex(char *out, const void *bytes, size_t length);

/* Edits needed to turn `a` into `b`, ignoring case, for "did you mean". */
size_t text_distance(const char *a, const char *b);

bool text_starts_with(const char *text, const char *prefix);
