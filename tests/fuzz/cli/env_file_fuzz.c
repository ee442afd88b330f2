/* Any file gives variables that a program can be handed, or an error that names a line. */
#include "cli/env_file.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *variables = env_file_parse((const char *)data, size, &err);
	const char *name;
	json_t *value;

	REQUIRE(variables || text_starts_with(err.message, "line "));
	json_object_foreach(variables, name, value) {
		const char *text = json_is_string(value) ? json_string_value(value) : "";

		REQUIRE(*name && !strpbrk(name, "= \n"));
		REQUIRE(strlen(text) == json_string_length(value));
	}
	return 0;
}
