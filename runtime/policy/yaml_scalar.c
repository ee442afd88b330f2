#include "runtime/policy/yaml_scalar.h"

#include <string.h>

static const struct {
	const char *text;
	json_t *(*make)(void);
} words[] = {
	{ "", json_null },       { "~", json_null },      { "null", json_null },
	{ "Null", json_null },   { "NULL", json_null },   { "true", json_true },
	{ "True", json_true },   { "TRUE", json_true },   { "false", json_false },
	{ "False", json_false }, { "FALSE", json_false },
};

/* Returns NULL unless `text` is how its number is printed. */
static json_t *exact_number(const char *text)
{
	char printed[32];
	json_int_t whole = strtoll(text, NULL, 10);
	double real = strtod(text, NULL);

	snprintf(printed, sizeof(printed), "%" JSON_INTEGER_FORMAT, whole);
	if (strcmp(printed, text) == 0)
		return json_integer(whole);
	snprintf(printed, sizeof(printed), "%.15g", real);
	return strcmp(printed, text) == 0 && strchr(text, '.') ? json_real(real) : NULL;
}

json_t *yaml_scalar_value(const yaml_event_t *scalar, bool as_text)
{
	const char *text = (const char *)scalar->data.scalar.value;
	bool plain =
		scalar->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !scalar->data.scalar.tag;

	for (size_t i = 0; plain && i < COUNT_OF(words); i++)
		if (strcmp(text, words[i].text) == 0 && (!as_text || words[i].make == json_null))
			return words[i].make();

	json_t *number = plain && !as_text ? exact_number(text) : NULL;
	return number ?: json_from_bytes(text, scalar->data.scalar.length);
}
