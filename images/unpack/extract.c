#include "images/unpack/extract.h"

#include <fcntl.h>
#include <inttypes.h>

#include "images/unpack/entry.h"
#include "images/unpack/recognize.h"

/* Parents that the archive only implies count too: one entry can ask for hundreds. */
static int check_entries(const struct entry_writer *writer, uint64_t limit, struct error *err)
{
	if (tar_entry_count(writer->tar) + writer->tree.parents_made <= limit)
		return 0;
	error_set(err, ERROR_TOO_LARGE,
		  "the archive has more than the limit of %" PRIu64 " entries", limit);
	return error_remedy(err, "leave large data out of the image, and give it with --mount");
}

static int write_tree(struct entry_writer *writer, uint64_t max_entries, struct error *err)
{
	struct archive_entry *header;
	int more;

	while ((more = tar_next_entry(writer->tar, &header, err)) > 0)
		if (entry_write(writer, header, err) < 0 ||
		    check_entries(writer, max_entries, err) < 0)
			return -1;
	if (more < 0)
		return -1;
	return recognize_root_filesystem(writer->tree.root_fd, &writer->warnings, err);
}

int extract_archive(int input_fd, const char *path, const struct unpack_limits *limits,
		    struct unpack_report *report, struct error *err)
{
	umask(0);
	if (mkdirat(AT_FDCWD, path, 0755) < 0)
		return error_sys(err, "cannot make the image's directory");

	AUTO_CLOSE int root_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root_fd < 0)
		return error_sys(err, "cannot open the image's directory");

	struct entry_writer writer = {
		.tar = tar_open(input_fd, limits->bytes, err),
		.tree = { .root_fd = root_fd, .current_fd = -1 },
	};
	if (!writer.tar)
		return -1;

	int result = write_tree(&writer, limits->entries, err);
	report->bytes = tar_content_bytes(writer.tar);
	report->entries = tar_entry_count(writer.tar);
	warnings_report(&writer.warnings, report);
	entry_writer_release(&writer);
	tar_close(writer.tar);
	return result;
}
