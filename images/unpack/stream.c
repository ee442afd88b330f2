#include "images/unpack/stream.h"

#include <archive.h>

#include "images/unpack/gzip.h"
#include "images/unpack/input.h"

struct stream {
	struct gzip *gzip;       /* one of these two is set */
	struct archive *filters; /* reads the input as a single, raw entry */
	bool input_ended;
	struct input input;
};

static la_ssize_t feed_filters(struct archive *filters, void *context, const void **data)
{
	struct stream *stream = context;
	struct error err;
	ssize_t n = input_read(&stream->input, &err);

	if (n < 0)
		archive_set_error(filters, err.errnum, "%s", err.message);
	stream->input_ended = n == 0;
	*data = stream->input.block;
	return n;
}

static int open_filters(struct stream *stream, struct error *err)
{
	struct archive *filters = stream->filters = archive_read_new();
	struct archive_entry *entry;

	/* A libarchive that would run an external program for one of these returns a warning. */
	if (!filters || archive_read_support_filter_xz(filters) != ARCHIVE_OK ||
	    archive_read_support_filter_zstd(filters) != ARCHIVE_OK ||
	    archive_read_support_filter_bzip2(filters) != ARCHIVE_OK ||
	    archive_read_support_format_raw(filters) != ARCHIVE_OK ||
	    archive_read_support_format_empty(filters) != ARCHIVE_OK) {
		error_set(err, ERROR_UNSUPPORTED, "this libarchive lacks xz, zstd or bzip2");
		return error_remedy(err, "install one that is built with all three");
	}

	int status = archive_read_open(filters, stream, NULL, feed_filters, NULL);
	if (status == ARCHIVE_OK)
		status = archive_read_next_header(filters, &entry);
	if (status == ARCHIVE_EOF)
		return input_damaged(err, "it decompresses to nothing");
	return status == ARCHIVE_OK ? 0 : input_damaged(err, archive_error_string(filters));
}

static int open_decoder(struct stream *stream, struct error *err)
{
	ssize_t length = input_peek(&stream->input, 2, err);

	if (length < 0)
		return -1;
	if (length == 0) {
		error_set(err, ERROR_INVALID, "the archive is empty (0 bytes)");
		return error_remedy(err, "check the command or download that made it");
	}
	if (!gzip_has_magic(stream->input.block, length))
		return open_filters(stream, err);
	stream->gzip = gzip_open(&stream->input, err);
	return stream->gzip ? 0 : -1;
}

struct stream *stream_open(int fd, struct error *err)
{
	struct stream *stream = calloc(1, sizeof(*stream));

	if (!stream) {
		error_sys(err, "cannot read the archive");
		return NULL;
	}
	stream->input.fd = fd;
	if (open_decoder(stream, err) == 0)
		return stream;
	stream_close(stream);
	return NULL;
}

/* The bzip2 filter stops at whatever follows its last stream, and the sender is still waiting. */
static ssize_t skip_rest(struct stream *stream, struct error *err)
{
	ssize_t n = !stream->input_ended;

	while (n > 0)
		n = input_read(&stream->input, err);
	return n;
}

ssize_t stream_read(struct stream *stream, const void **data, struct error *err)
{
	size_t length;
	la_int64_t offset;

	if (stream->gzip)
		return gzip_read(stream->gzip, data, err);

	int status = archive_read_data_block(stream->filters, data, &length, &offset);
	if (status == ARCHIVE_EOF)
		return skip_rest(stream, err);
	if (status != ARCHIVE_OK)
		return input_damaged(err, archive_error_string(stream->filters));
	return length;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	gzip_close(stream->gzip);
	archive_read_free(stream->filters);
	free(stream);
}
