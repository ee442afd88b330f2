#include "runtime/policy/text_file.h"

#include <stdint.h>
#include <string.h>

#include "runtime/base/text.h"

#define BOM "\xef\xbb\xbf"
#define BOM_LENGTH 3

#define HIGH_SURROGATES 0xd800
#define LOW_SURROGATES 0xdc00
#define AFTER_SURROGATES 0xe000
#define NO_CHARACTER 0x110000 /* nor is any above it */

/* How a file in each wide encoding starts, with a BOM and without. "?" is any byte but NUL. */
static const struct wide_encoding {
	const char *start;
	size_t length;
	size_t unit_size;
	bool big_endian;
} wide_encodings[] = {
	{ "\xff\xfe\0\0", 4, 4, false }, { "\0\0\xfe\xff", 4, 4, true },
	{ "\xff\xfe", 2, 2, false },     { "\xfe\xff", 2, 2, true },
	{ "?\0?\0", 4, 2, false },       { "\0?\0?", 4, 2, true },
};

static const struct wide_encoding *wide_encoding_of(const char *bytes, size_t length)
{
	for (size_t row = 0; row < COUNT_OF(wide_encodings); row++) {
		const char *start = wide_encodings[row].start;
		bool matches = length >= wide_encodings[row].length;

		for (size_t i = 0; matches && i < wide_encodings[row].length; i++)
			matches = start[i] == '?' ? bytes[i] != '\0' : bytes[i] == start[i];
		if (matches)
			return &wide_encodings[row];
	}
	return NULL;
}

static uint32_t take_unit(const char **in, const char *end, const struct wide_encoding *encoding)
{
	size_t size = encoding->unit_size;
	uint32_t unit = 0;

	if ((size_t)(end - *in) < size)
		return NO_CHARACTER;
	for (size_t i = 0; i < size; i++)
		unit = unit << 8 | (uint8_t)(*in)[encoding->big_endian ? i : size - 1 - i];
	*in += size;
	return unit;
}

static uint32_t take_character(const char **in, const char *end,
			       const struct wide_encoding *encoding)
{
	uint32_t first = take_unit(in, end, encoding);

	if (first < HIGH_SURROGATES || first >= AFTER_SURROGATES)
		return first;
	if (encoding->unit_size != 2 || first >= LOW_SURROGATES)
		return NO_CHARACTER;

	uint32_t second = take_unit(in, end, encoding);
	if (second < LOW_SURROGATES || second >= AFTER_SURROGATES)
		return NO_CHARACTER;
	return 0x10000 + ((first - HIGH_SURROGATES) << 10) + (second - LOW_SURROGATES);
}

static size_t put_utf8(char *out, uint32_t character)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	size_t more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	for (size_t i = more; i > 0; i--, character >>= 6)
		out[i] = (char)(0x80 | (character & 0x3f));
	out[0] = (char)(leads[more] | character);
	return more + 1;
}

/*
 * `out` holds 2 * length. Returns the bytes written. iconv() would load a module, which the static
 * sessionctl cannot.
 */
static ssize_t convert(char *out, const char *in, size_t length,
		       const struct wide_encoding *encoding, struct error *err)
{
	size_t used = 0, line = 1;

	for (const char *end = in + length; in < end;) {
		uint32_t character = take_character(&in, end, encoding);

		if (character >= NO_CHARACTER) {
			error_set(err, ERROR_INVALID, "line %zu: broken UTF-%zu%s text", line,
				  8 * encoding->unit_size, encoding->big_endian ? "BE" : "LE");
			return error_remedy(err, "save the file as UTF-8");
		}
		line += character == '\n';
		used += put_utf8(out + used, character);
	}
	return used;
}

/* Joining files with cat leaves a BOM at the start of any line. */
static size_t normalise_lines(char *text, size_t length)
{
	size_t used = 0;

	for (size_t at = 0; at < length; at++) {
		bool line_start = used == 0 || text[used - 1] == '\n';

		if (line_start && length - at >= BOM_LENGTH &&
		    memcmp(text + at, BOM, BOM_LENGTH) == 0)
			at += BOM_LENGTH - 1;
		else if (text[at] != '\r')
			text[used++] = text[at];
		else if (at + 1 == length || text[at + 1] != '\n')
			text[used++] = '\n';
	}
	text[used] = '\0';
	return used;
}

static int check_lines(const char *text, size_t length, struct error *err)
{
	for (size_t at = 0, line = 1; at < length; line++) {
		size_t n = strcspn(text + at, "\n");

		if (at + n < length && text[at + n] == '\0')
			return error_set(err, ERROR_INVALID,
					 "line %zu: a NUL byte, so this is not a text file", line);
		if (!text_is_utf8(text + at, n)) {
			error_set(err, ERROR_INVALID, "line %zu: the text is not UTF-8", line);
			return error_remedy(err, "save the file as UTF-8");
		}
		at += n + 1;
	}
	return 0;
}

char *text_file_decode(const char *bytes, size_t length, struct error *err)
{
	const struct wide_encoding *encoding = wide_encoding_of(bytes, length);
	AUTO_FREE char *text = calloc(2 * length + 1, 1);
	ssize_t n = length;

	if (!text) {
		error_sys(err, "cannot hold the file");
		return NULL;
	}
	if (encoding)
		n = convert(text, bytes, length, encoding, err);
	else
		memcpy(text, bytes, length);
	if (n < 0 || check_lines(text, normalise_lines(text, n), err) < 0)
		return NULL;
	return take_ptr(&text);
}

size_t text_file_line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && text[i]; i++)
		line += text[i] == '\n';
	return line;
}
