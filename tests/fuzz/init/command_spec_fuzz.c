/* Any file gives an error, or a program and lists that end where their counts say. */
#include "runtime/init/command_spec.h"
#include "tests/fuzz/target.h"
#include "tests/unit/init/memory_file.h"

static size_t bytes_in(char **list, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += 1 + strlen(list[i]) + 1;
	REQUIRE(!list[count]);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_MEMORY_FILE struct memory_file file = memory_file_of(data, size);
	CLEANUP(command_spec_release) struct command_spec spec = { 0 };
	struct error err;

	if (command_spec_read(&spec, file.fd, file.fd, &err) < 0)
		return 0;
	REQUIRE(spec.argv[0]);
	REQUIRE(bytes_in(spec.argv, spec.argc) + bytes_in(spec.variables, spec.variable_count) <=
		2 * size);
	return 0;
}
