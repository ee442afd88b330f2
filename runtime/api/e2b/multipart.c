#include "runtime/api/e2b/multipart.h"

#include <string.h>
#include <sys/param.h>

#define LINE_END "\r\n"
#define DISPOSITION LINE_END "content-disposition:"

static int malformed(const char *why, struct error *err)
{
	return error_set(err, ERROR_INVALID, "not a valid multipart/form-data body: %s", why);
}

/* In a header's value, which a line end or NUL ends. Returns NULL if it is absent or unclosed. */
static const char *find_parameter(const char *at, const char *key, size_t *length)
{
	for (at += strcspn(at, ";\r"); *at == ';'; at += strcspn(at, ";\r")) {
		const char *name = at + 1 + strspn(at + 1, " \t");
		size_t name_length = strcspn(name, "=;\r");

		at = name + name_length;
		if (*at != '=')
			continue;

		bool quoted = *++at == '"';
		const char *value = at + quoted;

		*length = strcspn(value, quoted ? "\"\r" : "; \t\r");
		at = value + *length;
		if (quoted && *at != '"')
			return NULL;
		if (name_length == strlen(key) && strncasecmp(name, key, name_length) == 0)
			return value;
	}
	return NULL;
}

int multipart_begin(struct multipart *form, const char *content_type, struct error *err)
{
	size_t length = 0;
	const char *boundary = find_parameter(content_type, "boundary", &length);

	if (!boundary || length == 0 || length > MULTIPART_MAX_BOUNDARY)
		return malformed("its Content-Type needs a boundary of 1 to 70 bytes", err);
	*form = (struct multipart){ .place = MULTIPART_AT_START };
	snprintf(form->delimiter, sizeof(form->delimiter), LINE_END "--%.*s", (int)length,
		 boundary);
	return 0;
}

/* Forms escape these three bytes in a name, and no others. */
static int decode_name(struct multipart *form, const char *text, size_t length, struct error *err)
{
	static const char escapes[][4] = { "%22", "%0D", "%0A" }, bytes[] = "\"\r\n";
	size_t used = 0;

	for (size_t i = 0; i < length; i++) {
		size_t which = 0;

		if (used == sizeof(form->name) - 1)
			return malformed("a file's name is too long for a path", err);
		while (which < COUNT_OF(escapes) &&
		       (length - i < 3 || memcmp(text + i, escapes[which], 3) != 0))
			which++;
		form->name[used++] = which < COUNT_OF(escapes) ? bytes[which] : text[i];
		i += which < COUNT_OF(escapes) ? 2 : 0;
	}
	form->name[used] = '\0';
	return 0;
}

/* `data` starts with the end of the delimiter's line. */
static int read_head(struct multipart *form, const char *data, size_t length, size_t *size,
		     struct error *err)
{
	const char *end = memmem(data, MIN(length, MULTIPART_MAX_HEAD), LINE_END LINE_END, 4);
	char head[MULTIPART_MAX_HEAD];
	size_t name_length = 0;

	if (!end)
		return length < MULTIPART_MAX_HEAD ? MULTIPART_MORE
						   : malformed("a part's head is over 16 KiB", err);
	if (memchr(data, '\0', end - data))
		return malformed("a part's head holds a NUL", err);
	*(char *)mempcpy(head, data, end - data) = '\0';
	if (strcasestr(head, LINE_END "content-transfer-encoding:"))
		return malformed("a part has a Content-Transfer-Encoding", err);

	const char *line = strcasestr(head, DISPOSITION);
	const char *name =
		line ? find_parameter(line + strlen(DISPOSITION), "filename", &name_length) : NULL;
	if (!name)
		return malformed("a part has no filename", err);
	if (decode_name(form, name, name_length, err) < 0)
		return -1;
	*size = end + 4 - data;
	form->place = MULTIPART_IN_FILE;
	return MULTIPART_FILE;
}

static int pass_delimiter(struct multipart *form, const char *data, size_t length, size_t *size,
			  struct error *err)
{
	bool is_first = form->place == MULTIPART_AT_START;
	const char *delimiter = form->delimiter + (is_first ? strlen(LINE_END) : 0);
	size_t width = strlen(delimiter);

	if (length < width + 2)
		return MULTIPART_MORE;
	if (memcmp(data, delimiter, width) != 0)
		return malformed("it does not start with its boundary", err);
	if (memcmp(data + width, "--", 2) == 0)
		form->place = MULTIPART_AT_END;
	else if (memcmp(data + width, LINE_END, 2) == 0)
		form->place = MULTIPART_IN_HEAD;
	else
		return malformed("a file holds the boundary", err);
	*size = width;
	return is_first ? MULTIPART_FILLER : MULTIPART_FILE_END;
}

static int read_file(struct multipart *form, const char *data, size_t length, size_t *size,
		     struct error *err)
{
	size_t width = strlen(form->delimiter);
	const char *end = memmem(data, length, form->delimiter, width);

	if (end == data)
		return pass_delimiter(form, data, length, size, err);

	/* The last bytes may be the start of a delimiter. */
	*size = end ? (size_t)(end - data) : length - MIN(length, width - 1);
	return *size ? MULTIPART_DATA : MULTIPART_MORE;
}

int multipart_next(struct multipart *form, const char *data, size_t length, size_t *size,
		   struct error *err)
{
	*size = 0;
	if (length == 0)
		return MULTIPART_MORE;
	switch (form->place) {
	case MULTIPART_AT_START:
		return pass_delimiter(form, data, length, size, err);
	case MULTIPART_IN_HEAD:
		return read_head(form, data, length, size, err);
	case MULTIPART_IN_FILE:
		return read_file(form, data, length, size, err);
	default:
		*size = length;
		return MULTIPART_FILLER;
	}
}
