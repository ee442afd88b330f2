/*
 * The input is two layers, parted by a block that starts with "----". The second is applied to the
 * first, and also to a skeleton of it that is then finished. Both ways have to give one tree.
 */
#include "images/unpack/extraction.h"
#include "images/unpack/pack.h"
#include "images/unpack/share.h"
#include "images/unpack/skeleton.h"
#include "images/unpack/walk.h"
#include "tests/fuzz/images/unpacking.h"

static const struct unpack_request request = {
	.limits = { .bytes = 1 << 20, .entries = 300 },
	.tree = "stacked",
	.held = "held",
	.others = { "direct" },
};

static int apply(const char *tree, int fd, enum extraction_mode mode)
{
	struct extraction extraction;
	struct unpack_report report;
	struct error err;
	bool failed = extraction_begin(&extraction, tree, NULL, &request.limits, &err) < 0 ||
		      lseek(fd, 0, SEEK_SET) < 0 ||
		      extraction_add(&extraction, fd, mode, NULL, &err) < 0;

	extraction_end(&extraction, &report);
	return failed ? -1 : 0;
}

/* Implied directories have the time of their making, and holes may be too large to read. */
static int level(void *context, const struct walk_entry *entry, struct error *err)
{
	REQUIRE(!S_ISSOCK(entry->info.st_mode));
	if (S_ISDIR(entry->info.st_mode)) {
		/* The walk puts back the time that it has noted. */
		((struct walk_entry *)entry)->info.st_mtim = (struct timespec){ 0 };
	}
	*(bool *)context &= (uint64_t)entry->info.st_size <= request.limits.bytes;
	return 0;
}

static bool describe(const char *tree, struct packed *packed)
{
	AUTO_CLOSE int fd = open(tree, O_RDONLY);
	bool is_small = true;
	struct error err;

	return walk_tree(fd, level, &is_small, &err) == 0 && is_small &&
	       pack_measure(fd, packed, &err) == 0;
}

static bool ways_agree(int lower_fd, int upper_fd)
{
	struct unpack_report report = { 0 };
	struct packed direct, stacked;
	struct error err;

	return apply("direct", lower_fd, EXTRACT_FIRST_LAYER) < 0 ||
	       skeleton_make(&request, &err) < 0 ||
	       apply("direct", upper_fd, EXTRACT_LATER_LAYER) < 0 ||
	       apply("stacked", upper_fd, EXTRACT_LATER_LAYER) < 0 ||
	       share_files(&request, &report, &err) < 0 || !describe("direct", &direct) ||
	       !describe("stacked", &stacked) || strcmp(direct.digest, stacked.digest) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t cut = 0;

	while (cut + BLOCK <= size && memcmp(data + cut, "----", 4) != 0)
		cut += BLOCK;
	if (cut + BLOCK > size)
		return 0;

	AUTO_CLOSE int lower_fd = archive_from(data, cut);
	AUTO_CLOSE int upper_fd = archive_from(data + cut + BLOCK, size - cut - BLOCK);

	private_root_enter();
	bool agree = ways_agree(lower_fd, upper_fd);
	erase_and_leave((const char *[]){ "direct", "stacked", "held", NULL });
	REQUIRE(agree);
	return 0;
}
