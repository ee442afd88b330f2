/* What the targets for session-unpack share. */
#pragma once

#include <jansson.h>
#include <sys/mman.h>

#include "images/digest.h"
#include "images/unpack/erase.h"
#include "tests/fuzz/private_root.h"

/* The libraries read the host's files when first used, which they could not do in there. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	json_object_seed(1);
	REQUIRE(digest_of("", 0, (char[IMAGE_DIGEST_SIZE]){ 0 }, &(struct error){ 0 }) == 0);
	private_root_make();
	return 0;
}

static inline int archive_from(const uint8_t *data, size_t size)
{
	AUTO_FREE char *copy = repair_checksums(data, size);
	int fd = memfd_create("archive", 0);

	REQUIRE(pwrite(fd, copy, size, 0) == (ssize_t)size);
	return fd;
}

/* `made` lists the directories that the target may have made. */
static inline void erase_and_leave(const char *const *made)
{
	int erased = 0;

	for (; *made; made++)
		erased |= erase_at(jail_fd, *made);
	private_root_leave();
	REQUIRE(erased == 0);
}
