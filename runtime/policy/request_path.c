#include "runtime/policy/request_path.h"

#include <ctype.h>
#include <string.h>

#include "runtime/base/text.h"

#define ENCODED_SLASH "%2F"

/* What a server or a proxy that decodes before it parses would take for structure. */
static const struct {
	const char *text, *name;
} hazards[] = {
	{ "\\", "a backslash" },
	{ ";", "a parameter (;)" },
	{ "?", "a question mark" },
	{ "#", "a number sign" },
	/* Unicode normalization turns these into dots and slashes. */
	{ "\u2024", "a look-alike of a dot" },
	{ "\u2025", "a look-alike of a dot" },
	{ "\ufe30", "a look-alike of a dot" },
	{ "\ufe52", "a look-alike of a dot" },
	{ "\uff0e", "a look-alike of a dot" },
	{ "\uff0f", "a look-alike of a slash" },
	{ "\ufe68", "a look-alike of a slash" },
	{ "\uff3c", "a look-alike of a slash" },
};

static int ambiguous(struct error *err, const char *what)
{
	return error_set(err, ERROR_INVALID, "the path is ambiguous: it has %s", what);
}

int request_path_escape_at(const char *text, size_t length)
{
	if (length < 3 || text[0] != '%' || !isxdigit((unsigned char)text[1]) ||
	    !isxdigit((unsigned char)text[2]))
		return -1;
	return (int)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
}

/* Dots and spaces alone: some servers trim such a segment to "." or "..". */
static bool is_dotted(const char *text, size_t length)
{
	return strspn(text, ". ") >= length;
}

static int check_decoded(const char *text, size_t length, struct error *err)
{
	if (!text_is_utf8(text, length))
		return ambiguous(err, "bytes that are not UTF-8");
	for (size_t i = 0; i < COUNT_OF(hazards); i++)
		if (strstr(text, hazards[i].text))
			return ambiguous(err, hazards[i].name);
	for (size_t i = 0; i < length; i++)
		if (request_path_escape_at(text + i, length - i) >= 0 ||
		    (text[i] == '%' && tolower((unsigned char)text[i + 1]) == 'u'))
			return ambiguous(err, "an escape within an escape");

	/* An encoded slash may stay, if a server that decodes it finds only plain names. */
	for (const char *part = text; part <= text + length; part += strcspn(part, "/") + 1)
		if (is_dotted(part, strcspn(part, "/")))
			return ambiguous(err, "a disguised dot segment or repeated slash");
	return 0;
}

static bool is_unreserved(int byte)
{
	return byte < 0x80 && (isalnum(byte) || strchr("-._~", byte));
}

/* Writes one segment twice, both terminated: in its one spelling, and decoded. */
static int respell(char *out, char *decoded, const char *segment, size_t length, struct error *err)
{
	for (size_t i = 0; i < length; i++) {
		bool escaped = segment[i] == '%';
		int byte = escaped ? request_path_escape_at(segment + i, length - i)
				   : (unsigned char)segment[i];

		if (byte < 0)
			return ambiguous(err, "a % that starts no escape");
		if (byte < ' ' || byte == 0x7f)
			return ambiguous(err, "a control character");
		if (is_unreserved(byte) || (!escaped && strchr("!$&'()*+,=:@", byte)))
			*out++ = (char)byte;
		else
			out += sprintf(out, "%%%02X", (unsigned char)byte);
		*decoded++ = (char)byte;
		i += escaped ? 2 : 0;
	}
	*out = *decoded = '\0';
	return 0;
}

/* `out` ends with a slash, at `*used`. So it does afterwards, unless `is_last` and it is a name. */
static int add_segment(char *out, size_t *used, const char *segment, size_t length, bool is_last,
		       struct error *err)
{
	char decoded[REQUEST_PATH_MAX + 1] = "";

	if (respell(out + *used, decoded, segment, length, err) < 0)
		return -1;
	if (strcmp(decoded, "..") == 0) {
		if (*used == 1)
			return ambiguous(err, "a \"..\" that leads above the root");
		*used = (char *)memrchr(out, '/', *used - 1) + 1 - out;
	} else if (*decoded && strcmp(decoded, ".") != 0) {
		if (check_decoded(decoded, strlen(decoded), err) < 0)
			return -1;
		*used += strlen(out + *used);
		if (!is_last)
			out[(*used)++] = '/';
	}
	out[*used] = '\0';
	return 0;
}

int request_path_normalize(char out[REQUEST_PATH_SIZE], const char *path, size_t length,
			   struct error *err)
{
	size_t used = 1;

	if (length == 0 || path[0] != '/')
		return error_set(err, ERROR_INVALID, "the path does not start with a slash");
	out[0] = '/';
	for (size_t start = 1, end; length <= REQUEST_PATH_MAX && start <= length;
	     start = end + 1) {
		const char *slash = memchr(path + start, '/', length - start);

		end = slash ? (size_t)(slash - path) : length;
		if (add_segment(out, &used, path + start, end - start, !slash, err) < 0)
			return -1;
	}
	if (length > REQUEST_PATH_MAX || used > REQUEST_PATH_MAX)
		return error_set(err, ERROR_INVALID, "the path is longer than %d bytes",
				 REQUEST_PATH_MAX);
	return 0;
}

bool request_path_matches(const char *pattern, const char *path)
{
	const char *after_star = NULL, *star_end = NULL;

	while (strcmp(pattern, "*") != 0 && (*pattern || *path)) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = path;
		} else if (*pattern == *path) {
			pattern++;
			path++;
		} else if (after_star && *star_end && *star_end != '/' &&
			   !text_starts_with(star_end, ENCODED_SLASH)) {
			star_end += *star_end == '%' ? 3 : 1;
			pattern = after_star;
			path = star_end;
		} else {
			return false;
		}
	}
	return true;
}

bool request_path_covers(const char *pattern, const char *other)
{
	/* Only a star can match the other's stars, and only a last star its last. */
	return request_path_matches(pattern, other) &&
	       (other[strlen(other) - 1] != '*' || pattern[strlen(pattern) - 1] == '*');
}
