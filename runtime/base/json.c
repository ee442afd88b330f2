#include "runtime/base/json.h"

#include <string.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"

json_t *json_parse_object(const char *text, size_t length, struct error *err)
{
	json_error_t failure;

	if (length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) {
		text += 3;
		length -= 3;
	}
	AUTO_JSON json_t *value =
		json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);
	if (!value) {
		/* What follows quotes the text, which may be a secret. */
		char *quotation = strstr(failure.text, " near ");

		if (quotation)
			*quotation = '\0';
		error_set(err, ERROR_INVALID, "invalid JSON at line %d, column %d: %s",
			  failure.line, failure.column, failure.text);
		return NULL;
	}
	if (!json_is_object(value)) {
		error_set(err, ERROR_INVALID, "expected a JSON object, not a list");
		return NULL;
	}
	return take_ptr(&value);
}

json_t *json_built(json_t *value, struct error *err)
{
	if (!value)
		error_set(err, ERROR_UNAVAILABLE, "out of memory");
	return value;
}

json_t *json_from_bytes(const char *bytes, size_t length)
{
	AUTO_FREE char *repaired = malloc(length * 3 + 1);

	if (!repaired)
		return NULL;
	return json_stringn_nocheck(repaired, text_repair_utf8(repaired, bytes, length));
}

json_t *json_from_time(int64_t wall_ms)
{
	char text[CLOCK_TEXT_SIZE];

	return wall_ms ? json_string(clock_format(text, wall_ms)) : json_null();
}

json_t *json_from_duration(int64_t ms)
{
	if (ms % 1000)
		return json_real((double)ms / 1000);
	return ms ? json_integer(ms / 1000) : json_null();
}

json_t *json_from_error(const struct error *err)
{
	return json_pack("{s{ss ss ss}}", "error", "code", error_code_name(err->code), "message",
			 err->message, "remedy", err->remedy);
}

int json_to_error(const json_t *document, struct error *err)
{
	const json_t *error = json_object_get(document, "error");

	error_set(err, error_code_from_name(json_text(error, "code", "")), "%s",
		  json_text(error, "message", "the reply names no cause"));
	return error_remedy(err, "%s", json_text(error, "remedy", ""));
}

const char *json_text(const json_t *object, const char *key, const char *fallback)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : fallback;
}

int64_t json_whole(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

json_t *json_sorted_keys(json_t *object)
{
	AUTO_FREE const char **sorted = calloc(json_object_size(object) + 1, sizeof(*sorted));
	AUTO_JSON json_t *keys = json_array();
	size_t count = 0;
	const char *key;
	json_t *value;

	if (!sorted)
		return NULL;
	json_object_foreach(object, key, value)
		sorted[count++] = key;
	qsort(sorted, count, sizeof(*sorted), by_text);
	for (size_t i = 0; i < count; i++)
		if (json_array_append_new(keys, json_string(sorted[i])) < 0)
			return NULL;
	return take_ptr(&keys);
}
