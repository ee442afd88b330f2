/* JSON for tables, written with ' for ". */
#pragma once

#include "runtime/base/json.h"
#include "tests/unit/claims.h"

static inline json_t *quoted_json(const char *text)
{
	AUTO_FREE char *copy = strdup(text);
	json_t *value;

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	value = json_loads(copy, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
	assert_claim(text, value);
	return value;
}
