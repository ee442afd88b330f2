/* Runs a fuzz target on the files named, in a build without libFuzzer, as one test in TAP. */
#include <fcntl.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"
#include "tests/fuzz/target.h"

#pragma weak LLVMFuzzerInitialize

static void replay(int dir_fd, const char *path)
{
	size_t size;
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *contents = fd < 0 ? NULL : file_slurp(fd, GIB, &size);

	fprintf(stderr, "# %s\n", path);
	REQUIRE(contents);

	/* With no byte to spare, so that ASan sees a read past the end. */
	AUTO_FREE uint8_t *input = malloc(size);
	REQUIRE(input);
	LLVMFuzzerTestOneInput(memcpy(input, contents, size), size);
}

int main(int argc, char **argv)
{
	AUTO_CLOSE int start_fd = open(".", O_PATH | O_CLOEXEC);

	if (argc < 2) {
		fprintf(stderr, "%s has no seed corpus in tests/fuzz/corpus\n", argv[0]);
		return EXIT_FAILURE;
	}
	if (LLVMFuzzerInitialize)
		LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++)
		replay(start_fd, argv[i]);
	printf("ok - %s on %d inputs\n", argv[0], argc - 1);
	return EXIT_SUCCESS;
}
