#include "runtime/api/target.h"

#include <ctype.h>
#include <string.h>

static json_t *decode(const char *text, size_t length, bool plus_is_space, struct error *err)
{
	AUTO_FREE char *bytes = malloc(length + 1);
	size_t used = 0;

	for (size_t i = 0; bytes && i < length; i++) {
		char byte = plus_is_space && text[i] == '+' ? ' ' : text[i];

		if (byte == '%') {
			bool valid = i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
				     isxdigit((unsigned char)text[i + 2]);

			byte = valid ? strtol((char[]){ text[i + 1], text[i + 2], 0 }, NULL, 16)
				     : 0;
			i += 2;
		}
		if (byte == '\0') {
			error_set(err, ERROR_INVALID, "the URL holds a bad %%-escape, or %%00");
			error_remedy(err, "write a percent sign as %%25");
			return NULL;
		}
		bytes[used++] = byte;
	}
	return json_built(bytes ? json_stringn_nocheck(bytes, used) : NULL, err);
}

static int add_parameter(json_t *query, const char *text, size_t length, struct error *err)
{
	const char *equals = memchr(text, '=', length);
	size_t key_length = equals ? (size_t)(equals - text) : length;
	size_t value_start = equals ? key_length + 1 : length;
	AUTO_JSON json_t *key = decode(text, key_length, true, err);
	AUTO_JSON json_t *value = decode(text + value_start, length - value_start, true, err);

	if (!key || !value)
		return -1;
	if (!json_object_get(query, json_string_value(key)))
		json_object_set_new_nocheck(query, json_string_value(key), json_array());
	if (json_array_append(json_object_get(query, json_string_value(key)), value) < 0)
		return error_sys(err, "cannot hold the query");
	return 0;
}

int target_parse(struct target *target, const char *text, struct error *err)
{
	target->segments = json_array();
	target->query = json_object();
	if (*text != '/')
		return error_set(err, ERROR_INVALID, "the request's target must start with /");
	while (*text == '/') {
		size_t length = strcspn(++text, "/?");
		json_t *segment = decode(text, length, false, err);

		if (!segment)
			return -1;
		if (json_array_append_new(target->segments, segment) < 0)
			return error_sys(err, "cannot hold the path");
		text += length;
	}
	while (*text) {
		size_t length = strcspn(++text, "&");

		if (length && add_parameter(target->query, text, length, err) < 0)
			return -1;
		text += length;
	}
	return 0;
}

void target_release(struct target *target)
{
	json_decref(take_ptr(&target->segments));
	json_decref(take_ptr(&target->query));
}

bool target_matches(const struct target *target, const char *pattern,
		    const char *operands[TARGET_MAX_OPERANDS])
{
	size_t count = 0, i;
	json_t *value;

	json_array_foreach(target->segments, i, value) {
		const char *segment = json_string_value(value);

		if (*pattern != '/')
			return false;

		size_t length = strcspn(++pattern, "/");
		if (*pattern == '*' && *segment && count < TARGET_MAX_OPERANDS)
			operands[count++] = segment;
		else if (strlen(segment) != length || memcmp(segment, pattern, length) != 0)
			return false;
		pattern += length;
	}
	return *pattern == '\0';
}

/* Returns what follows `key` in `keys`, or NULL. */
static const char *find_key(const char *keys, const char *key)
{
	for (const char *at = keys; *at; at += strspn(at, "* ")) {
		size_t length = strcspn(at, "* ");

		at += length;
		if (length == strlen(key) && memcmp(at - length, key, length) == 0)
			return at;
	}
	return NULL;
}

int target_check_query(const struct target *target, const char *keys, struct error *err)
{
	const char *key;
	json_t *values;

	json_object_foreach(target->query, key, values) {
		const char *after = find_key(keys, key);

		if (!after) {
			error_set(err, ERROR_INVALID, "unknown query parameter \"%s\"", key);
			return error_remedy(err, "this route takes: %s", *keys ? keys : "none");
		}
		if (json_array_size(values) > 1 && *after != '*')
			return error_set(err, ERROR_INVALID, "%s: given more than once", key);
	}
	return 0;
}
