/* Any file gives variables that a program can be handed, or an error that names a line. */
#include <stdint.h>
#include <string.h>

#include "cli/env_file.h"
#include "runtime/base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *variables = env_file_parse((const char *)data, size, &err);
	const char *name;
	json_t *value;

	if (!variables && !text_starts_with(err.message, "line "))
		abort();
	json_object_foreach(variables, name, value) {
		const char *text = json_is_string(value) ? json_string_value(value) : "";

		if (!*name || strpbrk(name, "= \n") || strlen(text) != json_string_length(value))
			abort();
	}
	return 0;
}
