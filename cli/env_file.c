#include "cli/env_file.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/policy/text_file.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define LEFT_DOUBLE_QUOTE "\xe2\x80\x9c"
#define LEFT_SINGLE_QUOTE "\xe2\x80\x98"

static char *skip_blanks(char *at)
{
	for (;;) {
		at += strspn(at, " \t");
		if (!text_starts_with(at, NO_BREAK_SPACE))
			return at;
		at += strlen(NO_BREAK_SPACE);
	}
}

static bool ends_line(const char *at)
{
	return *at == '\0' || *at == '\n' || *at == '#';
}

static size_t name_length(const char *at)
{
	const unsigned char *name = (const unsigned char *)at;
	size_t length = 0;

	if (!isalpha(name[0]) && name[0] != '_')
		return 0;
	while (isalnum(name[length]) || (name[length] && strchr("_.-", name[length])))
		length++;
	return length;
}

/* Runs to the end of the line or to a "#" after a blank, less the blanks around it. */
static json_t *read_bare(char **cursor, struct error *err)
{
	char *start = skip_blanks(*cursor);
	char *end = *cursor;

	if (text_starts_with(start, LEFT_DOUBLE_QUOTE) ||
	    text_starts_with(start, LEFT_SINGLE_QUOTE)) {
		error_set(err, ERROR_INVALID, "the value starts with a typographic quote");
		error_remedy(err, "use straight quotes, or put the whole value inside them");
		return NULL;
	}
	for (;;) {
		char *next = skip_blanks(end);

		if (ends_line(next) && (*next != '#' || next != end))
			break;
		end = next + 1;
	}
	*cursor = end;
	return json_stringn(start, end > start ? end - start : 0);
}

/* What a backslash and `c` stand for inside double quotes, or 0 if they stand for themselves. */
static char unescape(char c)
{
	static const char written[] = "nrt\"\\$`";
	static const char meant[] = "\n\r\t\"\\$`";
	const char *found = c ? strchr(written, c) : NULL;

	return found ? meant[found - written] : '\0';
}

/* May span lines. Counts them in `lines`, since it rewrites the text in place. */
static json_t *read_quoted(char **cursor, size_t *lines, struct error *err)
{
	char *start = skip_blanks(*cursor);
	char quote = *start++;
	char *out = start;
	char *at = start;

	for (; *at && *at != quote; at++) {
		*lines += *at == '\n';
		if (quote == '"' && *at == '\\' && unescape(at[1]))
			*out++ = unescape(*++at);
		else
			*out++ = *at;
	}
	if (!*at) {
		error_set(err, ERROR_INVALID, "the quote %c is never closed", quote);
		return NULL;
	}
	*cursor = skip_blanks(at + 1);
	if (!ends_line(*cursor)) {
		error_set(err, ERROR_INVALID, "text follows the closing quote");
		error_remedy(err, "quote the whole value; inside \"...\", write a quote as \\\"");
		return NULL;
	}
	return json_stringn(start, out - start);
}

static char *skip_export(char *at)
{
	static const char keyword[] = "export";
	const size_t length = sizeof(keyword) - 1;

	if (name_length(at) != length || strncasecmp(at, keyword, length) != 0)
		return at;

	char *name = skip_blanks(at + length);
	return name_length(name) ? name : at;
}

static int read_setting(char **cursor, size_t *lines, json_t *variables, struct error *err)
{
	char *name = skip_export(*cursor);
	size_t length = name_length(name);
	char *after = skip_blanks(name + length);
	json_t *value = json_null();

	if (length == 0 || (*after != '=' && !ends_line(after))) {
		error_set(err, ERROR_INVALID, "expected NAME=VALUE");
		return error_remedy(err, "a name is letters, digits and _; start a comment with #");
	}
	*cursor = after;
	if (*after == '=') {
		char first = *skip_blanks(++*cursor);

		value = first == '"' || first == '\'' ? read_quoted(cursor, lines, err)
						      : read_bare(cursor, err);
		if (!value)
			return error_prefix(err, "%.*s", (int)length, name);
	}
	if (json_object_setn_new(variables, name, length, value) < 0)
		return error_sys(err, "cannot hold the variable");
	return 0;
}

json_t *env_file_parse(const char *bytes, size_t length, struct error *err)
{
	AUTO_FREE char *text = text_file_decode(bytes, length, err);
	AUTO_JSON json_t *variables = json_object();
	size_t line = 1;

	if (!text)
		return NULL;
	for (char *at = text; *at; line++) {
		size_t further_lines = 0;

		at = skip_blanks(at);
		if (!ends_line(at) && read_setting(&at, &further_lines, variables, err) < 0) {
			error_prefix(err, "line %zu", line);
			return NULL;
		}
		line += further_lines;
		at += strcspn(at, "\n");
		at += *at == '\n';
	}
	return take_ptr(&variables);
}

json_t *env_file_read(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	size_t length;
	AUTO_FREE char *bytes = fd < 0 ? NULL : file_slurp(fd, ENV_FILE_MAX_SIZE, &length);

	if (!bytes) {
		error_sys(err, "cannot read %s", path);
		if (err->errnum == EFBIG)
			error_remedy(err, "the limit is %zu MiB", ENV_FILE_MAX_SIZE >> 20);
		return NULL;
	}

	json_t *variables = env_file_parse(bytes, length, err);
	if (!variables)
		error_prefix(err, "%s", path);
	return variables;
}
