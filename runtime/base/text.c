#include "runtime/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static size_t sequence_length(unsigned char lead)
{
	if (lead < 0x80)
		return 1;
	if (lead < 0xc2 || lead > 0xf4)
		return 0;
	return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/* Returns the length of the character at `in`, or 0 if it is not valid UTF-8. */
static size_t decode(const char *in, size_t length, uint32_t *point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)in;
	size_t n = sequence_length(bytes[0]);

	if (n == 0 || n > length)
		return 0;
	*point = n == 1 ? bytes[0] : bytes[0] & (0xffU >> (n + 1));
	for (size_t i = 1; i < n; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3f);
	}
	if (*point < least[n] || *point > 0x10ffff || (*point >= 0xd800 && *point <= 0xdfff))
		return 0;
	return n;
}

static bool is_printable(uint32_t point)
{
	bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
	bool layout = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);

	return !control && !layout && point != 0xfeff;
}

char *text_escape(char *out, size_t size, const char *in, size_t length)
{
	size_t used = 0;
	size_t ellipsis_at = 0;

	for (size_t at = 0; at < length;) {
		char escaped[5];
		uint32_t point;
		size_t taken = decode(in + at, length - at, &point);
		const char *piece = in + at;
		size_t piece_length = taken;

		if (taken == 0 || !is_printable(point)) {
			snprintf(escaped, sizeof(escaped), "\\x%02x", (unsigned char)in[at]);
			piece = escaped;
			piece_length = 4;
			taken = 1;
		}
		if (used + piece_length >= size) {
			memcpy(out + ellipsis_at, "...", 4);
			return out;
		}
		memcpy(out + used, piece, piece_length);
		used += piece_length;
		at += taken;
		if (used + 4 <= size)
			ellipsis_at = used;
	}
	out[used] = '\0';
	return out;
}

size_t text_repair_utf8(char *out, const char *in, size_t length)
{
	static const char replacement[] = { '\xef', '\xbf', '\xbd' };
	size_t used = 0;

	for (size_t at = 0; at < length;) {
		uint32_t point;
		size_t n = decode(in + at, length - at, &point);

		memcpy(out + used, n ? in + at : replacement, n ? n : sizeof(replacement));
		used += n ? n : sizeof(replacement);
		at += n ? n : 1;
	}
	return used;
}

size_t text_partial_utf8(const char *in, size_t length)
{
	for (size_t back = 1; back <= 3 && back <= length; back++) {
		unsigned char byte = in[length - back];

		if ((byte & 0xc0) != 0x80)
			return sequence_length(byte) > back ? back : 0;
	}
	return 0;
}

bool text_is_utf8(const char *in, size_t length)
{
	for (size_t at = 0, n; at < length; at += n) {
		uint32_t point;

		n = decode(in + at, length - at, &point);
		if (n == 0)
			return false;
	}
	return true;
}

bool text_copy(char *out, size_t size, const char *in)
{
	size_t length = strnlen(in, size - 1);

	memcpy(out, in, length);
	out[length] = '\0';
	return in[length] == '\0';
}

void text_hex(char *out, const void *bytes, size_t length)
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *in = bytes;

	for (size_t i = 0; i < length; i++) {
		*out++ = digits[in[i] >> 4];
		*out++ = digits[in[i] & 15];
	}
	*out = '\0';
}

size_t text_distance(const char *a, const char *b)
{
	enum {
		LONGEST = 64
	};
	size_t a_length = strnlen(a, LONGEST);
	size_t b_length = strnlen(b, LONGEST);
	size_t row[LONGEST + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			bool same = tolower((unsigned char)a[i]) == tolower((unsigned char)b[j]);
			size_t best = diagonal + !same;

			if (row[j] + 1 < best)
				best = row[j] + 1;
			if (row[j + 1] + 1 < best)
				best = row[j + 1] + 1;
			diagonal = row[j + 1];
			row[j + 1] = best;
		}
	}
	return row[b_length];
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}
