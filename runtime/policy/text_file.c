#include "runtime/policy/text_file.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "runtime/base/text.h"

#define BOM "\xef\xbb\xbf"
#define BOM_LENGTH 3

/* How a file in each wide encoding starts, with a BOM and without. "?" is any byte but NUL. */
static const struct {
	const char *start;
	size_t length;
	const char *encoding;
} wide_encodings[] = {
	{ "\xff\xfe\0\0", 4, "UTF-32LE" }, { "\0\0\xfe\xff", 4, "UTF-32BE" },
	{ "\xff\xfe", 2, "UTF-16LE" },     { "\xfe\xff", 2, "UTF-16BE" },
	{ "?\0?\0", 4, "UTF-16LE" },       { "\0?\0?", 4, "UTF-16BE" },
};

static const char *wide_encoding_of(const char *bytes, size_t length)
{
	for (size_t row = 0; row < COUNT_OF(wide_encodings); row++) {
		const char *start = wide_encodings[row].start;
		bool matches = length >= wide_encodings[row].length;

		for (size_t i = 0; matches && i < wide_encodings[row].length; i++)
			matches = start[i] == '?' ? bytes[i] != '\0' : bytes[i] == start[i];
		if (matches)
			return wide_encodings[row].encoding;
	}
	return NULL;
}

/* `out` holds 2 * length. Returns the bytes written. */
static ssize_t convert(char *out, const char *in, size_t length, const char *encoding,
		       struct error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);
	size_t room = 2 * length;
	char *end = out;

	if ((intptr_t)converter == -1)
		return error_sys(err, "cannot read %s text", encoding);
	iconv(converter, (char **)&in, &length, &end, &room);
	iconv_close(converter);
	if (length == 0)
		return end - out;

	size_t line = 1;
	for (; out < end; out++)
		line += *out == '\n';
	error_set(err, ERROR_INVALID, "line %zu: broken %s text", line, encoding);
	return error_remedy(err, "save the file as UTF-8");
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
	const char *encoding = wide_encoding_of(bytes, length);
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
