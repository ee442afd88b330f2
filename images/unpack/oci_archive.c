/*
 * A blob's name and size come before its bytes, so each tree is packed twice: once to measure it,
 * and once to send it. That needs no room on disk, and most failures come before the first byte.
 */
#include "images/unpack/oci_archive.h"

#include <string.h>

#include "images/config.h"
#include "images/name.h"
#include "images/platform.h"
#include "images/unpack/pack.h"
#include "images/unpack/walk.h"
#include "runtime/base/file.h"

#define MEDIA "application/vnd.oci.image."
#define BLOB_PATH_SIZE 96

struct exporter {
	struct archive *archive;
	struct error *err;
	struct packed layers[OCI_ARCHIVE_MAX_TREES];
	json_t *digests, *descriptors, *paths; /* of the layers */
};

static const char *blob_path(char out[BLOB_PATH_SIZE], const char *digest)
{
	snprintf(out, BLOB_PATH_SIZE, "blobs/sha256/%s", digest_digits(digest) ?: "");
	return out;
}

static json_t *describe(const char *type, const struct packed *blob)
{
	return json_pack("{ss ss sI}", "mediaType", type, "digest", blob->digest, "size",
			 (json_int_t)blob->size);
}

static int begin_entry(struct exporter *export, const char *path, mode_t mode, uint64_t size)
{
	AUTO_HEADER struct archive_entry *header = archive_entry_new();

	if (!header)
		return error_set(export->err, ERROR_UNAVAILABLE, "out of memory");
	archive_entry_copy_pathname(header, path);
	archive_entry_set_mode(header, mode);
	archive_entry_set_size(header, size);
	if (archive_write_header(export->archive, header) != ARCHIVE_OK)
		return pack_failed(export->archive, export->err);
	return 0;
}

/* Consumes `document`, and writes it at `path`, or for NULL as a blob. */
static int write_json(struct exporter *export, const char *path, json_t *document,
		      struct packed *blob)
{
	AUTO_JSON json_t *owned = document;
	AUTO_FREE char *text = json_dumps(owned, JSON_COMPACT);
	char own[BLOB_PATH_SIZE];

	if (!text)
		return error_set(export->err, ERROR_UNAVAILABLE, "out of memory");
	blob->size = strlen(text);
	if (digest_of(text, blob->size, blob->digest, export->err) < 0 ||
	    begin_entry(export, path ?: blob_path(own, blob->digest), S_IFREG | 0644, blob->size) <
		    0)
		return -1;
	if (archive_write_data(export->archive, text, blob->size) != (ssize_t)blob->size)
		return pack_failed(export->archive, export->err);
	return 0;
}

static json_t *make_config(const struct exporter *export, const json_t *image)
{
	struct platform platform;

	if (platform_parse(json_text(image, "platform", ""), &platform, export->err) < 0)
		return NULL;
	return json_pack("{ss ss ss* so s{ss sO}}", "architecture", platform.architecture, "os",
			 platform.os, "variant", *platform.variant ? platform.variant : NULL,
			 "config", image_config_to_oci(json_object_get(image, "config")), "rootfs",
			 "type", "layers", "diff_ids", export->digests);
}

static json_t *make_index(const struct packed *manifest, json_t *name)
{
	json_t *descriptor = describe(MEDIA "manifest.v1+json", manifest);

	json_object_set_new(descriptor, "annotations",
			    json_pack("{ss sO*}", "org.opencontainers.image.ref.name",
				      name ? image_name_tag(json_string_value(name)) : "latest",
				      "io.containerd.image.name", name));
	return json_pack("{si ss s[o]}", "schemaVersion", 2, "mediaType", MEDIA "index.v1+json",
			 "manifests", descriptor);
}

static int write_documents(struct exporter *export, const json_t *image)
{
	const char *given = json_string_value(json_array_get(json_object_get(image, "names"), 0));

	/* A name that pins a registry's digest does not fit what we write. */
	AUTO_JSON json_t *name =
		given && !strchr(given, '@')
			? json_sprintf("%s%s", given, image_name_tag(given) ? "" : ":latest")
			: NULL;
	struct packed config = { 0 }, manifest = { 0 }, unused;
	char path[BLOB_PATH_SIZE];

	if (write_json(export, "oci-layout", json_pack("{ss}", "imageLayoutVersion", "1.0.0"),
		       &unused) < 0 ||
	    begin_entry(export, "blobs", S_IFDIR | 0755, 0) < 0 ||
	    begin_entry(export, "blobs/sha256", S_IFDIR | 0755, 0) < 0 ||
	    write_json(export, NULL, make_config(export, image), &config) < 0 ||
	    write_json(export, NULL,
		       json_pack("{si ss so sO}", "schemaVersion", 2, "mediaType",
				 MEDIA "manifest.v1+json", "config",
				 describe(MEDIA "config.v1+json", &config), "layers",
				 export->descriptors),
		       &manifest) < 0 ||
	    write_json(export, "index.json", make_index(&manifest, name), &unused) < 0)
		return -1;
	return write_json(export, "manifest.json",
			  json_pack("[{ss s[O*] sO}]", "Config", blob_path(path, config.digest),
				    "RepoTags", name, "Layers", export->paths),
			  &unused);
}

static int measure_layer(struct exporter *export, int tree_fd, struct packed *layer)
{
	char path[BLOB_PATH_SIZE];

	if (pack_measure(tree_fd, layer, export->err) < 0)
		return -1;
	if (json_array_append_new(export->digests, json_string(layer->digest)) < 0 ||
	    json_array_append_new(export->descriptors, describe(MEDIA "layer.v1.tar", layer)) < 0 ||
	    json_array_append_new(export->paths, json_string(blob_path(path, layer->digest))) < 0)
		return error_set(export->err, ERROR_UNAVAILABLE, "out of memory");
	return 0;
}

static int write_layer(struct exporter *export, int tree_fd, const struct packed *layer)
{
	char path[BLOB_PATH_SIZE];

	if (begin_entry(export, blob_path(path, layer->digest), S_IFREG | 0644, layer->size) < 0)
		return -1;
	return pack_write(tree_fd, layer, export->archive, export->err);
}

static la_ssize_t send_block(struct archive *archive, void *fd, const void *data, size_t length)
{
	return file_write_all(*(int *)fd, data, length) < 0 ? -1 : (la_ssize_t)length;
}

static int write_all(struct exporter *export, int *output_fd, const json_t *image,
		     const int *tree_fds, size_t tree_count)
{
	for (size_t i = 0; i < tree_count; i++)
		if (measure_layer(export, tree_fds[i], &export->layers[i]) < 0)
			return -1;
	if (archive_write_open(export->archive, output_fd, NULL, send_block, NULL) != ARCHIVE_OK)
		return pack_failed(export->archive, export->err);
	if (write_documents(export, image) < 0)
		return -1;
	for (size_t i = 0; i < tree_count; i++)
		if (write_layer(export, tree_fds[i], &export->layers[i]) < 0)
			return -1;
	if (archive_write_close(export->archive) != ARCHIVE_OK)
		return pack_failed(export->archive, export->err);
	return 0;
}

int oci_archive_write(int output_fd, const json_t *image, const int *tree_fds, size_t tree_count,
		      struct error *err)
{
	AUTO_JSON json_t *digests = json_array();
	AUTO_JSON json_t *descriptors = json_array();
	AUTO_JSON json_t *paths = json_array();
	struct exporter export = { .archive = pack_new_archive(err),
				   .err = err,
				   .digests = digests,
				   .descriptors = descriptors,
				   .paths = paths };

	if (!export.archive)
		return -1;

	int result = write_all(&export, &output_fd, image, tree_fds, tree_count);

	/* Or freeing it would finish off an archive that has failed. */
	archive_write_fail(export.archive);
	archive_write_free(export.archive);
	return result;
}
