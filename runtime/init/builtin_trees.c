/* Reading and writing a folder as a tar archive. */
#include "runtime/init/builtin.h"

#include <archive.h>
#include <fcntl.h>

#include "runtime/init/draft.h"
#include "runtime/init/protocol.h"
#include "runtime/init/reach.h"
#include "runtime/init/tree_unpack.h"
#include "runtime/init/tree_walk.h"

static int cannot_pack(struct archive *archive, struct error *err)
{
	const char *why = archive_error_string(archive);

	return builtin_refuse(err, EIO, "cannot send the archive: %s",
			      why ? why : "no cause given");
}

static int pack_data(void *context, const void *data, size_t length, struct error *err)
{
	if (archive_write_data(context, data, length) != (la_ssize_t)length)
		return cannot_pack(context, err);
	return 0;
}

static int pack(void *context, struct archive_entry *entry, int fd, struct error *err)
{
	if (archive_write_header(context, entry) != ARCHIVE_OK)
		return cannot_pack(context, err);
	if (fd < 0)
		return 0;
	return reach_pour(fd, archive_entry_size(entry), archive_entry_pathname(entry), pack_data,
			  context, err);
}

/* The archive is closed only on success, and never freed: either would write its end marker. */
int builtin_read_tree(const struct builtin_request *request, struct error *err)
{
	struct archive *archive = archive_write_new();
	const struct tree_visitor visitor = { .visit = pack, .context = archive };
	struct stat status;
	AUTO_CLOSE int fd = reach_open(AT_FDCWD, request->path, request->path, O_PATH | O_DIRECTORY,
				       &status, err);

	if (fd < 0)
		return -1;
	if (!archive || fchdir(fd) < 0)
		return error_sys(err, "cannot open %s", request->path);

	/* GNU's format holds names as bytes; pax would claim that they are UTF-8. */
	if (archive_write_set_format_gnutar(archive) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(archive, EXEC_CHUNK_SIZE) != ARCHIVE_OK ||
	    archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
	    archive_write_open_fd(archive, STDOUT_FILENO) != ARCHIVE_OK)
		return cannot_pack(archive, err);
	if (tree_walk(".", &visitor, err) < 0)
		return error_prefix(err, "in %s", request->path);
	return archive_write_close(archive) == ARCHIVE_OK ? 0 : cannot_pack(archive, err);
}

static int write_tree(const char *path, struct error *err)
{
	AUTO_DRAFT struct draft draft = DRAFT_EMPTY;

	if (destination_open(&draft.destination, path, DESTINATION_FOLDER, err) < 0 ||
	    draft_begin(&draft, err) < 0 || tree_unpack(builtin_receive, draft.fd, err) < 0)
		return -1;
	if (destination_stands(&draft.destination))
		return draft_merge(&draft, err);
	return draft_commit(&draft, RENAME_NOREPLACE, err);
}

int builtin_write_tree(const struct builtin_request *request, struct error *err)
{
	return write_tree(request->path, err) < 0 ? -1 : builtin_describe(request->path, true, err);
}
