/* Any input, as a folder to upload, is read to its end or refused, and can be erased. */
#include <sys/param.h>

#include "runtime/init/draft.h"
#include "runtime/init/tree_erase.h"
#include "runtime/init/tree_unpack.h"
#include "tests/fuzz/private_root.h"

static const char *next;
static size_t left;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	private_root_make();
	return 0;
}

static ssize_t give(void *data, size_t size, struct error *err)
{
	size = MIN(size, left);
	memcpy(data, next, size);
	next += size;
	left -= size;
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *copy = repair_checksums(data, size);
	struct error err, erasing;

	next = copy;
	left = size;

	private_root_enter();
	int unpacked = tree_unpack(give, jail_fd, &err);
	int erased = tree_erase(jail_fd, DRAFT_TOP, ERASE_OWN, &erasing);
	private_root_leave();

	REQUIRE(erased == 0);
	REQUIRE(unpacked == 0 ? left == 0 : *err.message && err.errnum);
	return 0;
}
