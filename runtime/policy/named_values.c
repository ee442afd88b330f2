#include "runtime/policy/named_values.h"

#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* Whether `text` is a letter or digit and then characters of `alphabet`, `longest` in all. */
static bool is_word(const char *text, const char *alphabet, size_t longest)
{
	size_t length = strspn(text, alphabet);

	return strspn(text, ALPHANUMERIC) > 0 && length <= longest && !text[length];
}

int field_name(json_t *value, void *member, struct error *err)
{
	const char *name = "";

	if (field_string(value, &name, err) < 0)
		return -1;
	if (!is_word(name, ALPHANUMERIC "._-", NAME_MAX_LENGTH)) {
		error_set(err, ERROR_INVALID, "\"%.100s\" is not a valid name", name);
		return error_remedy(err,
				    "use 1 to %d letters, digits, dots, hyphens and underscores, "
				    "starting with a letter or digit",
				    NAME_MAX_LENGTH);
	}
	*(const char **)member = name;
	return 0;
}

static int read_object(json_t *value, void *member, size_t most, struct error *err)
{
	if (field_object(value, member, err) < 0)
		return -1;
	if (json_object_size(value) > most)
		return error_set(err, ERROR_INVALID, "%zu were given, and the most is %zu",
				 json_object_size(value), most);
	return 0;
}

static int check_value(const char *key, json_t *value, size_t longest, struct error *err)
{
	const char *text;

	if (field_string(value, &text, err) < 0) {
		if (!json_is_string(value))
			error_remedy(err, "put the value in quotes; an empty one is \"\"");
		return error_prefix(err, "%s", key);
	}
	if (json_string_length(value) > longest) {
		error_set(err, ERROR_INVALID, "the value has %zu bytes, and the most is %zu",
			  json_string_length(value), longest);
		return error_prefix(err, "%s", key);
	}
	return 0;
}

int field_labels(json_t *value, void *member, struct error *err)
{
	const char *key;
	json_t *item;

	if (read_object(value, member, LABELS_MAX, err) < 0)
		return -1;
	json_object_foreach(value, key, item) {
		if (!is_word(key, ALPHANUMERIC "._-/:", LABEL_MAX_KEY)) {
			error_set(err, ERROR_INVALID, "\"%.200s\" is not a valid label key", key);
			return error_remedy(err,
					    "use 1 to %d letters, digits and . _ - / :, starting "
					    "with a letter or digit",
					    LABEL_MAX_KEY);
		}
		if (check_value(key, item, LABEL_MAX_VALUE, err) < 0)
			return -1;
	}
	return 0;
}

/* Wider than a shell's rule, since programs read names such as "log.level" and "npm_config_a-b". */
static int check_variable_name(const char *name, struct error *err)
{
	size_t length = 0;

	while (name[length] > ' ' && name[length] < 0x7f && name[length] != '=')
		length++;
	if (length > 0 && length <= 1024 && !name[length])
		return 0;

	/* What follows "=" is a value, and may be a secret. */
	length = strcspn(name, "=");
	error_set(err, ERROR_INVALID, "\"%.*s%s\" is not a valid variable name",
		  (int)(length < 100 ? length : 100), name, name[length] ? "=..." : "");
	return error_remedy(err, "use 1 to 1024 ASCII characters, with no \"=\" and no space");
}

int field_variables(json_t *value, void *member, struct error *err)
{
	size_t total = 0;
	const char *name;
	json_t *item;

	if (read_object(value, member, VARIABLES_MAX, err) < 0)
		return -1;
	json_object_foreach(value, name, item) {
		size_t overhead = strlen(name) + sizeof("=");

		if (check_variable_name(name, err) < 0 ||
		    check_value(name, item, VARIABLE_MAX_BYTES - overhead, err) < 0)
			return -1;
		total += overhead + json_string_length(item);
	}
	if (total > VARIABLES_MAX_BYTES) {
		error_set(err, ERROR_INVALID, "the variables have %zu bytes, and the most is %d",
			  total, VARIABLES_MAX_BYTES);
		return error_remedy(err, "pass large data in a file or on standard input");
	}
	return 0;
}
