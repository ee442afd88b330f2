#include "runtime/base/fields.h"

#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"
#include "runtime/base/units.h"

static int wrong_type(const json_t *value, const char *expected, struct error *err)
{
	static const char *const found[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
		[JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
		[JSON_FALSE] = "false",      [JSON_NULL] = "null",
	};

	return error_set(err, ERROR_INVALID, "expected %s, not %s", expected,
			 found[json_typeof(value)]);
}

static int unknown_key(const char *key, const struct field *fields, struct error *err)
{
	const struct field *nearest = fields;

	error_set(err, ERROR_INVALID, "unknown key \"%s\"", key);
	if (!fields->key)
		return error_remedy(err, "remove it");
	for (const struct field *field = fields; field->key; field++)
		if (text_distance(key, field->key) < text_distance(key, nearest->key))
			nearest = field;
	return error_remedy(err, "the nearest valid key is \"%s\"", nearest->key);
}

int fields_read(json_t *object, const struct field *fields, void *out, struct error *err)
{
	const char *key;
	json_t *value;

	if (!json_is_object(object))
		return wrong_type(object, "an object", err);
	json_object_foreach(object, key, value) {
		const struct field *field = fields;

		while (field->key && strcmp(field->key, key) != 0)
			field++;
		if (!field->key)
			return unknown_key(key, fields, err);
		if (!json_is_null(value) &&
		    field->read(value, (char *)out + field->offset, err) < 0)
			return error_prefix(err, "%s", key);
	}
	return 0;
}

int field_string(json_t *value, void *member, struct error *err)
{
	if (!json_is_string(value))
		return wrong_type(value, "a string", err);
	if (strlen(json_string_value(value)) != json_string_length(value))
		return error_set(err, ERROR_INVALID, "the text holds a NUL character");
	*(const char **)member = json_string_value(value);
	return 0;
}

int field_bool(json_t *value, void *member, struct error *err)
{
	if (!json_is_boolean(value))
		return wrong_type(value, "true or false", err);
	*(bool *)member = json_is_true(value);
	return 0;
}

int field_count(json_t *value, void *member, struct error *err)
{
	if (!json_is_number(value))
		return wrong_type(value, "a whole number", err);
	if (!json_is_integer(value) || json_integer_value(value) < 0)
		return error_set(err, ERROR_INVALID, "expected a whole number of 0 or more, not %g",
				 json_number_value(value));
	*(uint64_t *)member = json_integer_value(value);
	return 0;
}

int field_number(json_t *value, void *member, struct error *err)
{
	double *number = member;
	const char *text = "";
	char *end;

	if (json_is_number(value)) {
		*number = json_number_value(value);
		return 0;
	}
	if (!json_is_string(value))
		return error_set(err, ERROR_INVALID, "expected a number");
	if (field_string(value, &text, err) < 0)
		return -1;
	*number = strtod(text, &end);

	/* By itself strtod would take "0x10" and "nan". */
	if (end == text || end[strspn(end, " \t\r\n")] || text[strspn(text, "0123456789.- \t\r\n")])
		return error_set(err, ERROR_INVALID, "\"%.100s\" is not a number", text);
	return 0;
}

int field_size(json_t *value, void *member, struct error *err)
{
	const char *text = NULL;

	if (json_is_number(value))
		return field_count(value, member, err);
	if (!json_is_string(value))
		return wrong_type(value, "a size such as \"64M\"", err);
	return field_string(value, &text, err) < 0 ? -1 : units_parse_size(text, member, err);
}

int field_duration(json_t *value, void *member, struct error *err)
{
	char seconds[64];
	const char *text = seconds;

	if (json_is_number(value))
		snprintf(seconds, sizeof(seconds), "%.9f", json_number_value(value));
	else if (!json_is_string(value))
		return wrong_type(value, "a duration such as \"30s\"", err);
	else if (field_string(value, &text, err) < 0)
		return -1;
	return units_parse_duration(text, member, err);
}

int field_strings(json_t *value, void *member, struct error *err)
{
	const char *text;
	json_t *item;
	size_t index;

	if (!json_is_array(value))
		return wrong_type(value, "a list of strings", err);
	json_array_foreach(value, index, item)
		if (field_string(item, &text, err) < 0)
			return error_prefix(err, "item %zu", index + 1);
	*(json_t **)member = value;
	return 0;
}

int field_object(json_t *value, void *member, struct error *err)
{
	return json_is_object(value) ? field_any(value, member, err)
				     : wrong_type(value, "an object", err);
}

int field_any(json_t *value, void *member, struct error *err)
{
	*(json_t **)member = value;
	return 0;
}

int field_choice(json_t *value, const char *const *choices, struct error *err)
{
	const char *text = "";
	char listed[200] = "";

	if (field_string(value, &text, err) < 0)
		return -1;
	for (int i = 0; choices[i]; i++) {
		size_t used = strlen(listed);

		if (strcasecmp(text, choices[i]) == 0)
			return i;
		snprintf(listed + used, sizeof(listed) - used, "%s%s", i ? ", " : "", choices[i]);
	}
	error_set(err, ERROR_INVALID, "unknown value \"%s\"", text);
	return error_remedy(err, "use one of: %s", listed);
}
