#include "runtime/init/tree_unpack.h"

#include <archive.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/init/builtin.h"
#include "runtime/init/draft.h"
#include "runtime/init/protocol.h"
#include "runtime/init/tree_build.h"

#define TAR_BLOCK 512

struct unpack {
	tree_source *source;
	struct archive *archive;
	struct archive_entry *entry;

	/* libarchive words every failure of its input as truncation, so the cause is kept here. */
	struct error source_error;
	bool source_failed;
	int64_t received;
	int64_t content_end; /* after the last byte that was not zero */
	char data[EXEC_CHUNK_SIZE];
};

static la_ssize_t feed(struct archive *archive, void *context, const void **data)
{
	struct unpack *unpack = context;
	ssize_t length = unpack->source(unpack->data, sizeof(unpack->data), &unpack->source_error);
	ssize_t content = length;

	*data = unpack->data;
	unpack->source_failed |= length < 0;
	if (length <= 0)
		return length;
	while (content > 0 && unpack->data[content - 1] == 0)
		content--;
	if (content > 0)
		unpack->content_end = unpack->received + content;
	unpack->received += length;
	return length;
}

static int damaged(const struct unpack *unpack, const char *why, struct error *err)
{
	if (unpack->source_failed) {
		*err = unpack->source_error;
		return -1;
	}
	error_set(err, ERROR_INVALID, "the body is not a whole tar archive: %s",
		  why ? why : "it is damaged");
	err->errnum = EINVAL;
	return error_remedy(err, "send one archive, not compressed, as `tar -C FOLDER -c .` makes");
}

/* What no block covers is a hole. */
static int fill(void *context, int fd, struct error *err)
{
	const struct unpack *unpack = context;
	int64_t size = archive_entry_size(unpack->entry);
	const void *data;
	size_t length;
	la_int64_t offset;
	int status;

	if (size < 0)
		return damaged(unpack, "a size is negative", err);
	while ((status = archive_read_data_block(unpack->archive, &data, &length, &offset)) ==
	       ARCHIVE_OK) {
		if (offset < 0 || offset > size || length > (uint64_t)(size - offset))
			return damaged(unpack, "the pieces of a sparse file do not fit it", err);
		if (lseek(fd, offset, SEEK_SET) < 0 || file_write_all(fd, data, length) < 0)
			return error_sys(err, "cannot write it");
	}
	if (status != ARCHIVE_EOF)
		return damaged(unpack, archive_error_string(unpack->archive), err);
	return ftruncate(fd, size) < 0 ? error_sys(err, "cannot write it") : 0;
}

/* In the C locale libarchive cannot convert a name that is not ASCII: it warns, and keeps it. */
static bool kept_raw_name(struct archive *archive)
{
	const char *message = archive_error_string(archive);

	return message && strstr(message, "can't be converted");
}

/*
 * libarchive takes an input that stops between two entries as complete, and ignores what follows
 * the end marker. Either would lose files in silence.
 */
static int check_end(struct unpack *unpack, struct error *err)
{
	int64_t marker = archive_read_header_position(unpack->archive);
	const void *data;

	while (feed(NULL, unpack, &data) > 0)
		continue;
	if (unpack->source_failed || unpack->received < marker + TAR_BLOCK)
		return damaged(unpack, "it has no end marker", err);
	if (unpack->content_end > marker)
		return damaged(unpack, "more follows its end marker", err);
	return 0;
}

static void release(struct unpack *unpack)
{
	archive_read_free(unpack->archive);
}

int tree_unpack(tree_source *source, int draft_fd, struct error *err)
{
	CLEANUP(release) struct unpack unpack = { .source = source, .archive = archive_read_new() };
	const struct tree_builder builder = { .draft_fd = draft_fd,
					      .fill = fill,
					      .context = &unpack };

	if (!unpack.archive || archive_read_support_format_tar(unpack.archive) != ARCHIVE_OK ||
	    mkdirat(draft_fd, DRAFT_TOP, 0755) < 0)
		return error_sys(err, "cannot begin to unpack");
	if (archive_read_open(unpack.archive, &unpack, NULL, feed, NULL) != ARCHIVE_OK)
		return damaged(&unpack, archive_error_string(unpack.archive), err);
	for (;;) {
		int status = archive_read_next_header(unpack.archive, &unpack.entry);

		if (status == ARCHIVE_EOF)
			return check_end(&unpack, err);
		if (status != ARCHIVE_OK &&
		    !(status == ARCHIVE_WARN && kept_raw_name(unpack.archive)))
			return damaged(&unpack, archive_error_string(unpack.archive), err);
		if (tree_build_add(&builder, unpack.entry, err) < 0)
			return -1;
	}
}
