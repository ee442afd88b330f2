#include "images/unpack/tar.h"

#include <archive.h>
#include <stdbool.h>
#include <string.h>

#include "images/unpack/input.h"
#include "images/unpack/limits.h"
#include "images/unpack/recognize.h"
#include "images/unpack/stream.h"

struct tar {
	struct stream *stream;
	struct archive *archive;

	/* libarchive words every failure of its input as truncation, so the cause is kept here. */
	struct error stream_error;
	bool stream_failed;
	bool stream_ended;
	char head[RECOGNIZE_HEAD_SIZE];

	struct tar_options options;
	uint64_t room; /* for contents */
	uint64_t stream_bytes;
	uint64_t content_bytes;
	uint64_t entries;
	int64_t entry_size;
	int64_t entry_read; /* where the last block ended */
	bool ended;
};

static int too_large(const struct tar *tar, struct error *err)
{
	char limit[UNITS_TEXT_SIZE];

	error_set(err, ERROR_TOO_LARGE, "the archive unpacks to more than the limit of %s",
		  units_format_size(limit, tar->options.max_bytes));
	return error_remedy(err, "leave large data out of the image, and give it with --mount");
}

/* Without this, compressed zeros or headers could keep us busy for ever, yielding no file. */
static int check_overhead(const struct tar *tar, struct error *err)
{
	if (tar->stream_bytes - tar->content_bytes <=
	    UNPACK_OVERHEAD + tar->entries * UNPACK_OVERHEAD_PER_ENTRY)
		return 0;
	error_set(err, ERROR_TOO_LARGE,
		  "the archive holds far more headers or padding than its entries need");
	return error_remedy(err, "make it again with tar");
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **data)
{
	struct tar *tar = context;
	ssize_t n = -1;

	if (!tar->stream_failed && check_overhead(tar, &tar->stream_error) == 0)
		n = stream_read(tar->stream, data, &tar->stream_error);
	tar->stream_failed = n < 0;
	tar->stream_ended = n == 0;
	if (n > 0 && tar->stream_bytes == 0)
		memcpy(tar->head, *data,
		       (size_t)n < sizeof(tar->head) ? (size_t)n : sizeof(tar->head));
	if (n > 0 && tar->options.hash)
		digest_add(tar->options.hash, *data, n);
	if (n > 0)
		tar->stream_bytes += n;
	return n;
}

static int explain_failure(const struct tar *tar, struct error *err)
{
	if (tar->stream_failed) {
		*err = tar->stream_error;
		return -1;
	}
	if (archive_format(tar->archive) == 0)
		return recognize_other_format(tar->head, err);
	return input_damaged(err, archive_error_string(tar->archive));
}

static int open_archive(struct tar *tar, struct error *err)
{
	tar->archive = archive_read_new();

	/* Reading on past an end marker reaches checksums, and the rest of `cat a.tar b.tar`. */
	if (!tar->archive || archive_read_support_format_tar(tar->archive) != ARCHIVE_OK ||
	    (tar->options.is_layer
		     ? archive_read_support_format_empty(tar->archive)
		     : archive_read_set_options(tar->archive, "read_concatenated_archives")) !=
		    ARCHIVE_OK)
		return error_set(err, ERROR_INTERNAL, "cannot set up libarchive");
	if (archive_read_open(tar->archive, tar, NULL, feed_archive, NULL) != ARCHIVE_OK)
		return explain_failure(tar, err);
	return 0;
}

struct tar *tar_open(int fd, const struct tar_options *options, struct error *err)
{
	struct tar *tar = calloc(1, sizeof(*tar));

	if (!tar) {
		error_sys(err, "cannot read the archive");
		return NULL;
	}
	tar->options = *options;
	tar->room = options->max_bytes - options->spent_bytes;
	tar->stream = stream_open(fd, err);
	if (tar->stream && open_archive(tar, err) == 0)
		return tar;
	tar_close(tar);
	return NULL;
}

/*
 * We stay in the C locale, where libarchive cannot convert a name that is not ASCII: it warns, and
 * keeps the bytes. In a UTF-8 locale it would normalize them.
 */
static bool kept_raw_name(struct archive *archive)
{
	const char *message = archive_error_string(archive);

	return message && strstr(message, "can't be converted");
}

int tar_next_entry(struct tar *tar, struct archive_entry **entry, struct error *err)
{
	int status = tar->ended ? ARCHIVE_EOF : archive_read_next_header(tar->archive, entry);

	/* Digests and checksums cover what follows a layer's end marker too. */
	while (status == ARCHIVE_EOF && tar->options.is_layer && !tar->stream_ended &&
	       !tar->stream_failed)
		feed_archive(tar->archive, tar, &(const void *){ NULL });
	if (status == ARCHIVE_EOF && tar->stream_ended)
		return 0;
	if (status != ARCHIVE_OK && !(status == ARCHIVE_WARN && kept_raw_name(tar->archive)))
		return explain_failure(tar, err);
	tar->entries++;
	tar->entry_size = archive_entry_size(*entry);
	tar->entry_read = 0;
	if (archive_entry_sparse_count(*entry) == 0 && archive_entry_filetype(*entry) == AE_IFREG &&
	    (uint64_t)tar->entry_size > tar->room - tar->content_bytes)
		return too_large(tar, err);
	return 1;
}

int tar_next_block(struct tar *tar, struct tar_block *block, struct error *err)
{
	la_int64_t offset;
	int status = archive_read_data_block(tar->archive, &block->data, &block->length, &offset);

	if (status == ARCHIVE_EOF)
		return 0;
	if (status != ARCHIVE_OK) {
		/* Some writers stop after the last byte of the last file, with no padding. */
		tar->ended = tar->stream_ended && tar->entry_read == tar->entry_size;
		return tar->ended ? 0 : explain_failure(tar, err);
	}
	if (offset < tar->entry_read || offset > tar->entry_size ||
	    block->length > (uint64_t)(tar->entry_size - offset))
		return input_damaged(err, "the pieces of a sparse file do not fit it");
	if (block->length > tar->room - tar->content_bytes)
		return too_large(tar, err);
	block->offset = offset;
	tar->entry_read = offset + block->length;
	tar->content_bytes += block->length;
	return 1;
}

uint64_t tar_content_bytes(const struct tar *tar)
{
	return tar->content_bytes;
}

void tar_close(struct tar *tar)
{
	if (!tar)
		return;
	archive_read_free(tar->archive);
	stream_close(tar->stream);
	free(tar);
}
