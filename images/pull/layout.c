#include "images/pull/layout.h"

#include <archive_entry.h>
#include <string.h>

#include "images/digest.h"
#include "runtime/base/file.h"

static int fail(struct archive *tar, struct error *err)
{
	const char *cause = tar ? archive_error_string(tar) : NULL;

	return error_set(err, ERROR_INTERNAL, "cannot pass the image on: %s",
			 cause ? cause : "the import has ended");
}

static la_ssize_t write_out(struct archive *tar, void *fd, const void *data, size_t length)
{
	return file_write_all(*(int *)fd, data, length) < 0 ? -1 : (la_ssize_t)length;
}

static int begin_file(struct archive *tar, const char *path, uint64_t size, struct error *err)
{
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		return error_sys(err, "cannot pass the image on");
	archive_entry_set_pathname(entry, path);
	archive_entry_set_mode(entry, AE_IFREG | 0644);
	archive_entry_set_size(entry, size);

	int result = archive_write_header(tar, entry);
	archive_entry_free(entry);
	return result == ARCHIVE_OK ? 0 : fail(tar, err);
}

int layout_write(struct archive *tar, const void *data, size_t length, struct error *err)
{
	return archive_write_data(tar, data, length) == (la_ssize_t)length ? 0 : fail(tar, err);
}

static int write_file(struct archive *tar, const char *path, const char *text, struct error *err)
{
	if (begin_file(tar, path, strlen(text), err) < 0)
		return -1;
	return layout_write(tar, text, strlen(text), err);
}

struct archive *layout_begin(int fd, const char *media_type, const char *digest, uint64_t size,
			     struct error *err)
{
	static int output;
	struct archive *tar = archive_write_new();
	char index[512];

	output = fd;
	if (!tar || archive_write_set_format_gnutar(tar) != ARCHIVE_OK ||
	    archive_write_set_bytes_per_block(tar, 0) != ARCHIVE_OK ||
	    archive_write_open(tar, &output, NULL, write_out, NULL) != ARCHIVE_OK) {
		fail(tar, err);
		return NULL;
	}
	snprintf(index, sizeof(index),
		 "{\"schemaVersion\":2,\"manifests\":[{\"mediaType\":\"%s\",\"digest\":\"%s\","
		 "\"size\":%ju}]}",
		 media_type, digest, (uintmax_t)size);
	if (write_file(tar, "oci-layout", "{\"imageLayoutVersion\":\"1.0.0\"}", err) < 0 ||
	    write_file(tar, "index.json", index, err) < 0)
		return NULL;
	return tar;
}

int layout_begin_blob(struct archive *tar, const char *digest, uint64_t size, struct error *err)
{
	char path[sizeof("blobs/") + IMAGE_DIGEST_SIZE];

	snprintf(path, sizeof(path), "blobs/sha256/%s", digest + strlen(DIGEST_PREFIX));
	return begin_file(tar, path, size, err);
}

int layout_end(struct archive *tar, struct error *err)
{
	return archive_write_close(tar) == ARCHIVE_OK ? 0 : fail(tar, err);
}
