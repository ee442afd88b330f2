/* No part of a target hides a NUL, and a match accounts for every segment. */
#include "tests/fuzz/target.h"

#include "runtime/api/target.h"

static void require_whole_strings(const json_t *list)
{
	json_t *value;
	size_t i;

	json_array_foreach(list, i, value)
		REQUIRE(strlen(json_string_value(value)) == json_string_length(value));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	CLEANUP(target_release) struct target target = { 0 };
	const char *operands[TARGET_MAX_OPERANDS], *key;
	struct error err;
	json_t *values;

	if (target_parse(&target, text, &err) < 0) {
		require_refusal(&err);
		return 0;
	}
	require_whole_strings(target.segments);
	json_object_foreach(target.query, key, values)
		require_whole_strings(values);
	if (target_matches(&target, "/v1/*/a/*", operands))
		REQUIRE(json_array_size(target.segments) == 4 && *operands[0] && *operands[1]);
	if (target_check_query(&target, "a b*", &err) < 0)
		require_refusal(&err);
	else
		REQUIRE(json_object_size(target.query) <= 2 &&
			json_array_size(json_object_get(target.query, "a")) <= 1);
	return 0;
}
