#include "images/unpack/extraction.h"

#include <archive.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

static int open_tree_at(struct tree *tree, const char *path, struct error *err)
{
	if (mkdirat(AT_FDCWD, path, 0755) < 0 && errno != EEXIST)
		return error_sys(err, "cannot make the image's directory");
	tree->root_fd = open(path, OPEN_DIRECTORY);
	return tree->root_fd < 0 ? error_sys(err, "cannot open the image's directory") : 0;
}

int extraction_begin(struct extraction *extraction, const char *root, const char *scratch,
		     const struct unpack_limits *limits, struct error *err)
{
	*extraction = (struct extraction){
		.limits = *limits,
		.root.tree = { .root_fd = -1, .current_fd = -1 },
		.scratch.tree = { .root_fd = -1, .current_fd = -1 },
	};
	umask(0);
	if (open_tree_at(&extraction->root.tree, root, err) < 0)
		return -1;
	return scratch ? open_tree_at(&extraction->scratch.tree, scratch, err) : 0;
}

/* Parents that the archive only implies count too: one entry can ask for hundreds. */
static int count_entry(struct extraction *extraction, struct error *err)
{
	uint64_t parents =
		extraction->root.tree.parents_made + extraction->scratch.tree.parents_made;

	if (++extraction->entries + parents <= extraction->limits.entries)
		return 0;
	error_set(err, ERROR_TOO_LARGE,
		  "the archive has more than the limit of %" PRIu64 " entries",
		  extraction->limits.entries);
	return error_remedy(err, "leave large data out of the image, and give it with --mount");
}

static bool unmark(struct archive_entry *header, const char *name,
		   void (*set)(struct archive_entry *, const char *))
{
	char rest[PATH_MAX] = "/";

	if (!name || !text_starts_with(name, UNPACK_SCRATCH_PREFIX) ||
	    !text_copy(rest + 1, sizeof(rest) - 1, name + strlen(UNPACK_SCRATCH_PREFIX)))
		return false;
	set(header, rest);
	return true;
}

/* The other attributes stay. */
static int take_whole_path(struct archive_entry *header, struct error *err)
{
	if (archive_entry_xattr_count(header) == 0)
		return 0;

	struct archive_entry *given = archive_entry_clone(header);
	char path[PATH_MAX];
	const char *name;
	const void *value;
	size_t size;

	if (!given)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	archive_entry_xattr_clear(header);
	archive_entry_xattr_reset(given);
	while (archive_entry_xattr_next(given, &name, &value, &size) == ARCHIVE_OK) {
		if (strcmp(name, UNPACK_PATH_ATTRIBUTE) == 0 && size > 0 && size < sizeof(path)) {
			*(char *)mempcpy(path, value, size) = '\0';
			archive_entry_copy_pathname(header, path);
		} else {
			archive_entry_xattr_add_entry(header, name, value, size);
		}
	}
	archive_entry_free(given);
	return 0;
}

static struct entry_writer *choose_writer(struct extraction *extraction,
					  struct archive_entry *header)
{
	if (extraction->scratch.tree.root_fd < 0 ||
	    !unmark(header, archive_entry_pathname(header), archive_entry_copy_pathname))
		return &extraction->root;
	unmark(header, archive_entry_hardlink(header), archive_entry_copy_hardlink);
	return &extraction->scratch;
}

/* Reading is what checks and counts the contents of an entry that was not written. */
static int pass_contents(struct tar *tar, struct error *err)
{
	struct tar_block block;
	int more;

	do
		more = tar_next_block(tar, &block, err);
	while (more > 0);
	return more;
}

static int read_entries(struct extraction *extraction, struct tar *tar, enum extraction_mode mode,
			struct error *err)
{
	struct archive_entry *header;
	int more;

	while ((more = tar_next_entry(tar, &header, err)) > 0) {
		if (mode == EXTRACT_SNAPSHOT && take_whole_path(header, err) < 0)
			return -1;

		int result = mode == EXTRACT_NOTHING
				     ? pass_contents(tar, err)
				     : entry_write(choose_writer(extraction, header), header, err);

		if (result < 0 || count_entry(extraction, err) < 0)
			return -1;
	}
	return more;
}

int extraction_add(struct extraction *extraction, int fd, enum extraction_mode mode,
		   struct digest_state *hash, struct error *err)
{
	struct tar_options options = { .max_bytes = extraction->limits.bytes,
				       .spent_bytes = extraction->bytes,
				       .is_layer = mode != EXTRACT_PLAIN,
				       .hash = hash };
	struct tar *tar = tar_open(fd, &options, err);

	if (!tar)
		return -1;
	extraction->root.tar = extraction->scratch.tar = tar;
	extraction->root.is_layer = options.is_layer;
	extraction->root.has_lower = mode == EXTRACT_LATER_LAYER || mode == EXTRACT_SNAPSHOT;

	int result = read_entries(extraction, tar, mode, err);
	extraction->bytes += tar_content_bytes(tar);
	path_set_clear(&extraction->root.touched);
	tar_close(tar);
	return result;
}

void extraction_end(struct extraction *extraction, struct unpack_report *report)
{
	report->bytes = extraction->bytes;
	report->entries = extraction->entries;
	warnings_merge(&extraction->root.warnings, &extraction->scratch.warnings);
	warnings_report(&extraction->root.warnings, report);
	entry_writer_release(&extraction->root);
	entry_writer_release(&extraction->scratch);
	close_fd(&extraction->root.tree.root_fd);
	close_fd(&extraction->scratch.tree.root_fd);
}
