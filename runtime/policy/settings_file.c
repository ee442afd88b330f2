#include "runtime/policy/settings_file.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"
#include "runtime/policy/text_file.h"
#include "runtime/policy/yaml_document.h"
#include "runtime/policy/yaml_locate.h"

#define SPACES " \t\n"

static bool is_named_json(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && strcasecmp(suffix, ".json") == 0;
}

static json_t *parse_json(const char *text, struct error *err)
{
	json_error_t failure;
	json_t *document = json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);

	if (!document) {
		error_set(err, ERROR_INVALID, "line %d: invalid JSON: %s", failure.line,
			  failure.text);
		error_remedy(err, "JSON has double quotes, no comments, no comma before a closing "
				  "bracket and no key twice");
	}
	return document;
}

/* Jansson keeps no lines. libyaml can find them, once the escapes that it lacks are blanked. */
static void make_json_yaml(char *text)
{
	for (char *at = text; *at; at++)
		if (*at == '\t')
			*at = ' ';
		else if (*at == '\\' && at[1])
			at[0] = at[1] = '_';
}

/* Leaves `text` fit for yaml_locate(). */
static json_t *parse(const struct settings_file *file, char *text, struct error *err)
{
	char first = text[strspn(text, SPACES)];

	if (!first)
		return json_null();
	if (text_starts_with(text + strspn(text, SPACES), "```")) {
		error_set(err, ERROR_INVALID, "line %zu: a Markdown code fence",
			  text_file_line_at(text, strspn(text, SPACES)));
		error_remedy(err, "remove the ``` lines");
		return NULL;
	}
	if (first == '{' || is_named_json(file->name)) {
		json_t *document = parse_json(text, err);

		if (document)
			make_json_yaml(text);
		if (document || is_named_json(file->name))
			return document;
	}
	return yaml_document_parse(text, file->text_keys, err);
}

static int check_shape(const json_t *document, struct error *err)
{
	if (json_is_null(document)) {
		error_set(err, ERROR_INVALID, "the file is empty");
		return error_remedy(err, "write settings in it, or {} for the defaults");
	}
	if (!json_is_object(document)) {
		error_set(err, ERROR_INVALID, "line 1: expected keys and their values, not %s",
			  json_is_array(document) ? "a list" : "a lone value");
		return error_remedy(err, "write lines of the form \"key: value\", with the space");
	}
	return 0;
}

static int validate(const struct settings_file *file, const char *text, json_t *document,
		    struct error *err)
{
	if (file->validate(document, file->context, err) == 0)
		return 0;
	if (!err->remedy[0] && strstr(err->message, "expected true or false, not a string"))
		error_remedy(err, "write true or false, unquoted; yes, no, on and off are text");

	size_t line = yaml_locate(text, err->message);
	return line ? error_prefix(err, "line %zu", line) : -1;
}

/* Text from a web page has these. They cannot be seen, and the fault shows somewhere else. */
static void suspect_odd_space(const char *text, struct error *err)
{
	const char *at = strstr(text, ":" NO_BREAK_SPACE) ?: strstr(text, "-" NO_BREAK_SPACE);

	if (at)
		error_remedy(err, "line %zu has a non-breaking space after \"%c\": retype it",
			     text_file_line_at(text, at - text), *at);
}

static json_t *read_bytes(const struct settings_file *file, struct error *err)
{
	if (file->length > SETTINGS_FILE_MAX_BYTES) {
		error_set(err, ERROR_TOO_LARGE, "the file has more than %d bytes",
			  SETTINGS_FILE_MAX_BYTES);
		return NULL;
	}

	AUTO_FREE char *text = text_file_decode(file->bytes, file->length, err);
	if (!text)
		return NULL;

	AUTO_JSON json_t *document = parse(file, text, err);
	if (document && check_shape(document, err) == 0 && validate(file, text, document, err) == 0)
		return take_ptr(&document);
	suspect_odd_space(text, err);
	return NULL;
}

json_t *settings_file_read(const struct settings_file *file, struct error *err)
{
	json_t *document = read_bytes(file, err);

	if (!document)
		error_prefix(err, "%s", file->name);
	return document;
}
