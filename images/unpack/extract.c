/*
 * An archive's members come in any order, so one that holds images is first unpacked like any
 * other, and its manifests and layers are then read as files.
 *
 * The trees are one level below the jail's root, so that the C library never takes a file from the
 * archive for its own configuration or modules.
 */
#include "images/unpack/extract.h"

#include <fcntl.h>
#include <string.h>

#include "images/plan.h"
#include "images/unpack/blob.h"
#include "images/unpack/extraction.h"
#include "images/unpack/manifest.h"
#include "images/unpack/recognize.h"

static int examine(struct entry_writer *writer, int plan_fd, const struct platform *platform,
		   struct error *err)
{
	char folder[NAME_MAX + 1];
	int kind = recognize_tree(writer->tree.root_fd, folder, &writer->warnings, err);

	if (kind != RECOGNIZED_IMAGES)
		return kind < 0 ? -1 : 0;

	/* They were about the packaging, which nobody will see. */
	writer->warnings = (struct warnings){ 0 };

	struct layout layout = { .root_fd = writer->tree.root_fd, .folder = folder };
	AUTO_JSON json_t *images = manifest_find_images(&layout, platform, &writer->warnings, err);
	return images ? plan_write(plan_fd, images, err) : -1;
}

int extract_archive(int input_fd, int plan_fd, const struct unpack_request *request,
		    struct unpack_report *report, struct error *err)
{
	struct extraction extraction;
	bool failed =
		extraction_begin(&extraction, "/" UNPACK_TREE, NULL, &request->limits, err) < 0 ||
		extraction_add(&extraction, input_fd, EXTRACT_PLAIN, NULL, err) < 0 ||
		examine(&extraction.root, plan_fd, &request->platform, err) < 0;

	extraction_end(&extraction, report);
	return failed ? -1 : 0;
}

static int add_layer(struct extraction *extraction, int archive_fd, const json_t *blob,
		     const char *stated, enum extraction_mode mode, struct error *err)
{
	AUTO_DIGEST struct digest_state *hash = digest_begin(err);
	char digest[IMAGE_DIGEST_SIZE];
	uint64_t size;

	if (!hash)
		return -1;

	AUTO_CLOSE int fd = blob_open(archive_fd, blob, extraction->limits.bytes, &size, err);
	if (fd < 0)
		return mode == EXTRACT_NOTHING && err->errnum == ENOENT ? 0 : -1;

	/* A layer that is not compressed has one digest, which is checked as it is read. */
	if ((strcmp(json_text(blob, "digest", stated), stated) != 0 &&
	     blob_verify(fd, blob, err) < 0) ||
	    (size > 0 && extraction_add(extraction, fd, mode, hash, err) < 0) ||
	    digest_end(hash, digest, err) < 0)
		return -1;
	return blob_compare("its uncompressed data", digest, stated, err);
}

static int add_layers(struct extraction *extraction, const json_t *image, size_t held,
		      struct error *err)
{
	const json_t *layers = json_object_get(image, "layers");
	const json_t *blobs = json_object_get(image, "blobs");
	AUTO_CLOSE int archive_fd = open("/" UNPACK_TREE, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (archive_fd < 0)
		return error_sys(err, "cannot open the unpacked archive");
	for (size_t i = 0; i < json_array_size(layers); i++) {
		enum extraction_mode mode = i < held ? EXTRACT_NOTHING
					    : i == 0 ? EXTRACT_FIRST_LAYER
						     : EXTRACT_LATER_LAYER;

		if (add_layer(extraction, archive_fd, json_array_get(blobs, i),
			      json_string_value(json_array_get(layers, i)), mode, err) < 0)
			return error_prefix(err, "layer %zu of %zu", i + 1,
					    json_array_size(layers));
	}
	return 0;
}

int extract_image(int plan_fd, const struct unpack_request *request, struct unpack_report *report,
		  struct error *err)
{
	AUTO_JSON json_t *images = plan_read(plan_fd, err);
	struct extraction extraction;

	if (!images)
		return -1;

	bool failed =
		extraction_begin(&extraction, "/" UNPACK_ROOT, NULL, &request->limits, err) < 0 ||
		add_layers(&extraction, json_array_get(images, request->image),
			   request->held_layers, err) < 0;

	extraction_end(&extraction, report);
	return failed ? -1 : 0;
}

int extract_layer(int input_fd, const struct unpack_request *request, struct unpack_report *report,
		  struct error *err)
{
	const char *scratch = request->with_scratch ? "/" UNPACK_SCRATCH : NULL;
	struct extraction extraction;
	bool failed = extraction_begin(&extraction, "/" UNPACK_ROOT, scratch, &request->limits,
				       err) < 0 ||
		      extraction_add(&extraction, input_fd, EXTRACT_SNAPSHOT, NULL, err) < 0;

	extraction_end(&extraction, report);
	return failed ? -1 : 0;
}
