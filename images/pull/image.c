#include "images/pull/image.h"

#include "images/digest.h"
#include "images/pull/control.h"
#include "images/pull/layout.h"
#include "images/pull/manifest.h"
#include "images/pull/registry.h"
#include "runtime/base/text.h"

#define MAX_NESTED_INDEXES 4

struct document {
	struct descriptor is;
	struct download body;
};

struct image {
	struct registry registry;
	struct document manifest, config;
	json_t *parsed; /* the manifest */
	struct pull_plan plan;

	struct archive *tar;
	struct pull_progress progress;
	struct digest_state *sum; /* of the layer under way */
};

static int compare(const char *expected, const char *got, struct error *err)
{
	if (strcmp(expected, got) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "its digest does not match: expected %s, got %s", expected,
		  got);
	return error_remedy(err, "the registry's copy is damaged, or was changed on the way; try "
				 "again, or push the image anew");
}

/* Sets `document->is` from its bytes. */
static int measure(struct document *document, struct error *err)
{
	document->is.size = document->body.received;
	return digest_of(document->body.bytes, document->is.size, document->is.digest, err);
}

static int verify(struct document *document, const struct descriptor *expected, struct error *err)
{
	if (measure(document, err) < 0 || compare(expected->digest, document->is.digest, err) < 0)
		return -1;
	if (expected->size != document->is.size)
		return error_set(err, ERROR_INVALID, "it has %ju bytes, not the %ju declared",
				 (uintmax_t)document->is.size, (uintmax_t)expected->size);
	return 0;
}

static int parse_manifest(struct image *image, struct error *err)
{
	json_decref(image->parsed);
	image->parsed =
		manifest_parse(image->manifest.body.bytes, image->manifest.body.received, err);
	return image->parsed ? 0 : -1;
}

/* For a tag, all there is to check is what the registry says that it sent. */
static int fetch_named(struct image *image, const struct image_reference *reference,
		       struct error *err)
{
	struct document *manifest = &image->manifest;
	bool is_pinned = *reference->digest;

	if (registry_get_manifest(&image->registry, is_pinned ? reference->digest : reference->tag,
				  &manifest->body, err) < 0 ||
	    measure(manifest, err) < 0 ||
	    (is_pinned && compare(reference->digest, manifest->is.digest, err) < 0) ||
	    parse_manifest(image, err) < 0)
		return -1;
	text_copy(image->plan.digest, sizeof(image->plan.digest), manifest->is.digest);

	const char *claim = transfer_header(&image->registry.client, "Docker-Content-Digest", 0);
	return !is_pinned && claim && digest_digits(claim)
		       ? compare(claim, manifest->is.digest, err)
		       : 0;
}

static int descend(struct image *image, const struct platform *platform, struct error *err)
{
	struct descriptor chosen;

	for (int depth = 0; manifest_is_index(image->parsed); depth++) {
		if (depth == MAX_NESTED_INDEXES)
			return error_set(err, ERROR_TOO_LARGE, "its indexes nest more than %d deep",
					 MAX_NESTED_INDEXES);
		if (manifest_choose(image->parsed, platform, &chosen, err) < 0)
			return -1;
		if (registry_get_manifest(&image->registry, chosen.digest, &image->manifest.body,
					  err) < 0 ||
		    verify(&image->manifest, &chosen, err) < 0 || parse_manifest(image, err) < 0)
			return error_prefix(err, "manifest %.19s", chosen.digest);
	}
	return 0;
}

static int make_plan(struct image *image, const struct platform *platform, struct error *err)
{
	struct download *body = &image->config.body;
	struct descriptor config;

	if (manifest_read(image->parsed, &config, &image->plan, err) < 0)
		return -1;
	if (registry_get_blob(&image->registry, config.digest, body, err) < 0 ||
	    verify(&image->config, &config, err) < 0 ||
	    manifest_read_config(body->bytes, body->received, platform, &image->plan, err) < 0)
		return error_prefix(err, "the configuration");
	return 0;
}

static int pass_document(struct image *image, const struct document *document, struct error *err)
{
	if (layout_begin_blob(image->tar, document->is.digest, document->is.size, err) < 0)
		return -1;
	return layout_write(image->tar, document->body.bytes, document->is.size, err);
}

static int take_layer_bytes(void *context, const char *data, size_t length, struct error *err)
{
	struct image *image = context;

	digest_add(image->sum, data, length);
	image->progress.bytes += length;
	control_report_progress(&image->progress, false);
	return layout_write(image->tar, data, length, err);
}

static int pass_layer(struct image *image, const struct pull_layer *layer, struct error *err)
{
	struct download body = { .limit = layer->size, .take = take_layer_bytes, .context = image };
	char digest[IMAGE_DIGEST_SIZE];

	digest_free(image->sum);
	image->sum = digest_begin(err);
	if (!image->sum || layout_begin_blob(image->tar, layer->digest, layer->size, err) < 0 ||
	    registry_get_blob(&image->registry, layer->digest, &body, err) < 0 ||
	    digest_end(image->sum, digest, err) < 0 || compare(layer->digest, digest, err) < 0)
		return -1;
	control_report_progress(&image->progress, true);
	return 0;
}

static int pass_all(struct image *image, uint32_t held, struct error *err)
{
	const struct descriptor *manifest = &image->manifest.is;

	image->tar = layout_begin(PULL_ARCHIVE_FD, manifest_media_type(image->parsed),
				  manifest->digest, manifest->size, err);
	if (!image->tar || pass_document(image, &image->manifest, err) < 0 ||
	    pass_document(image, &image->config, err) < 0)
		return -1;
	for (uint32_t i = 0; i < image->plan.layer_count; i++) {
		image->progress.layer = i + 1;
		if (pull_plan_fetches(&image->plan, held, i) &&
		    pass_layer(image, &image->plan.layers[i], err) < 0)
			return error_prefix(err, "layer %u", i + 1);
	}
	return layout_end(image->tar, err);
}

int image_fetch(const struct pull_request *request, struct error *err)
{
	/* The process pulls one image, and its end frees it. */
	static struct image image = { .manifest.body.limit = PULL_MAX_DOCUMENT,
				      .config.body.limit = PULL_MAX_DOCUMENT };

	if (registry_open(&image.registry, request, err) < 0 ||
	    fetch_named(&image, &request->reference, err) < 0 ||
	    descend(&image, &request->platform, err) < 0 ||
	    make_plan(&image, &request->platform, err) < 0)
		return -1;
	return pass_all(&image, control_propose(&image.plan), err);
}
