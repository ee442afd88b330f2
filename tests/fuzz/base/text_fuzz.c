/* Any bytes become safe text in a buffer of any size, and jansson agrees on what UTF-8 is. */
#include "runtime/base/json.h"
#include "tests/fuzz/target.h"

static void check_escape(const char *in, size_t length, size_t size)
{
	AUTO_FREE char *once = malloc(size);
	AUTO_FREE char *twice = malloc(size);

	require_printable(text_escape(once, size, in, length));
	REQUIRE(strcmp(text_escape(twice, size, once, strlen(once)), once) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *in = (const char *)data;
	AUTO_JSON json_t *strict = json_stringn(in, size);
	AUTO_JSON json_t *repaired = json_from_bytes(in, size);
	AUTO_JSON json_t *checked =
		json_stringn(json_string_value(repaired), json_string_length(repaired));

	REQUIRE(text_is_utf8(in, size) == (strict != NULL));
	REQUIRE(checked && (!strict || json_equal(strict, repaired)));
	REQUIRE(text_partial_utf8(in, size) <= (strict ? 0 : 3));
	check_escape(in, size, 4 + size / 2);
	check_escape(in, size, 4 + size * 4);
	return 0;
}
