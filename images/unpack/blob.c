#include "images/unpack/blob.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "images/unpack/input.h"
#include "images/unpack/limits.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define BLOBS "blobs/sha256/"
#define SAVE_AGAIN "download or save the image again"

static json_t *make_blob(const struct layout *layout, const char *prefix, const char *name,
			 const char *digest, struct error *err)
{
	json_t *blob =
		json_pack("{so ss*}", "path", json_sprintf("%s/%s%s", layout->folder, prefix, name),
			  "digest", digest);

	if (!blob)
		error_set(err, ERROR_INVALID, "the name of the archive's top folder is not UTF-8");
	return blob;
}

json_t *blob_from_descriptor(const struct layout *layout, const json_t *descriptor,
			     struct error *err)
{
	const char *digest = json_text(descriptor, "digest", "");
	json_t *size = json_object_get(descriptor, "size");

	if (!digest_digits(digest)) {
		error_set(err, ERROR_INVALID,
			  "a manifest names \"%.150s\", which is no SHA-256 digest", digest);
		error_remedy(err, SAVE_AGAIN);
		return NULL;
	}

	json_t *blob = make_blob(layout, BLOBS, digest_digits(digest), digest, err);
	if (json_is_integer(size))
		json_object_set(blob, "size", size);
	return blob;
}

json_t *blob_from_path(const struct layout *layout, const char *path, struct error *err)
{
	/* Not DIGITS/layer.tar or DIGITS.tar, whose digits mean different things to each tool. */
	static const struct {
		const char *prefix, *suffix;
	} forms[] = { { BLOBS, "" }, { DIGEST_PREFIX, "" }, { "", ".json" } };
	char digest[IMAGE_DIGEST_SIZE];

	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (!text_starts_with(path, forms[i].prefix))
			continue;

		const char *digits = path + strlen(forms[i].prefix);
		snprintf(digest, sizeof(digest), DIGEST_PREFIX "%.64s", digits);
		if (digest_digits(digest) && strcmp(digits + 64, forms[i].suffix) == 0)
			return make_blob(layout, "", path, digest, err);
	}
	return make_blob(layout, "", path, NULL, err);
}

static const char *name_of(const json_t *blob)
{
	const char *path = json_text(blob, "path", "");

	return text_starts_with(path, "./") ? path + 2 : path;
}

int blob_open(int root_fd, const json_t *blob, uint64_t max_size, uint64_t *size, struct error *err)
{
	const json_t *stated = json_object_get(blob, "size");
	const char *name = name_of(blob);
	char limit[UNITS_TEXT_SIZE];
	struct stat info;

	/* Opening a FIFO would wait for ever. */
	AUTO_CLOSE int fd = file_open_in_root(root_fd, name, O_RDONLY | O_NONBLOCK, 0);
	if (fd < 0 || fstat(fd, &info) < 0) {
		error_sys(err, "the archive lacks %.200s", name);
		err->code = ERROR_INVALID;
		return error_remedy(err, SAVE_AGAIN);
	}
	*size = info.st_size;
	if (!S_ISREG(info.st_mode))
		return error_set(err, ERROR_INVALID, "%.200s in the archive is not a file", name);
	if (*size > max_size)
		return error_set(err, ERROR_INVALID, "%.200s is larger than the limit of %s", name,
				 units_format_size(limit, max_size));
	if (stated && json_integer_value(stated) != info.st_size) {
		error_set(err, ERROR_INVALID, "%.200s has %jd bytes, and not the stated %jd", name,
			  (intmax_t)info.st_size, (intmax_t)json_integer_value(stated));
		return error_remedy(err, SAVE_AGAIN);
	}
	return take_fd(&fd);
}

int blob_compare(const char *what, const char *actual, const char *stated, struct error *err)
{
	if (strcmp(actual, stated) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "%.200s has the digest %s, and not the stated %.71s", what,
		  actual, stated);
	return error_remedy(err, SAVE_AGAIN);
}

int blob_verify(int fd, const json_t *blob, struct error *err)
{
	AUTO_DIGEST struct digest_state *hash = digest_begin(err);
	char digest[IMAGE_DIGEST_SIZE], block[INPUT_BLOCK_SIZE];
	ssize_t n;

	if (!hash)
		return -1;
	while ((n = read(fd, block, sizeof(block))) > 0)
		digest_add(hash, block, n);
	if (n < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return error_sys(err, "cannot read %.200s", name_of(blob));
	if (digest_end(hash, digest, err) < 0)
		return -1;
	return blob_compare(name_of(blob), digest, json_text(blob, "digest", ""), err);
}

static json_t *parse(const json_t *blob, const char *text, size_t length, struct error *err)
{
	size_t bom = text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
	json_error_t failure;

	/* Tools that differ over a repeated key would see different images. */
	json_t *document = json_loadb(text + bom, length - bom, JSON_REJECT_DUPLICATES, &failure);
	if (!document) {
		error_set(err, ERROR_INVALID, "%.200s is not valid JSON: line %d: %s",
			  name_of(blob), failure.line, failure.text);
		error_remedy(err, SAVE_AGAIN);
	}
	return document;
}

json_t *blob_read_json(struct layout *layout, const json_t *blob, char digest[IMAGE_DIGEST_SIZE],
		       struct error *err)
{
	char own[IMAGE_DIGEST_SIZE];
	uint64_t size = 0;
	size_t length;
	AUTO_CLOSE int fd = blob_open(layout->root_fd, blob, UNPACK_MAX_DOCUMENT, &size, err);

	if (fd < 0)
		return NULL;

	/* Indexes that name each other many times over would keep us reading for ever. */
	if (++layout->documents_read > UNPACK_MAX_DOCUMENTS) {
		error_set(err, ERROR_INVALID, "the archive has more than the limit of %u manifests",
			  UNPACK_MAX_DOCUMENTS);
		return NULL;
	}

	AUTO_FREE char *text = file_slurp(fd, size, &length);
	if (!text) {
		error_sys(err, "cannot read %.200s", name_of(blob));
		return NULL;
	}
	digest = digest ?: own;
	if (digest_of(text, length, digest, err) < 0 ||
	    blob_compare(name_of(blob), digest, json_text(blob, "digest", digest), err) < 0)
		return NULL;
	return parse(blob, text, length, err);
}
