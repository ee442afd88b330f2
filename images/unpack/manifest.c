/*
 * Each entry of index.json, or of docker's manifest.json, is an image, or an index of one image's
 * platforms. A copy of such an index often lacks most of what it names, and holds attestations too.
 * Both are passed over. Documents are known by their members, since media types are often missing.
 */
#include "images/unpack/manifest.h"

#include <string.h>

#include "images/unpack/limits.h"
#include "images/unpack/recognize.h"
#include "images/unpack/selection.h"

static int find_in_index(struct selection *selection, const json_t *index, unsigned depth,
			 struct candidate *best, struct error *err);

static bool is_attestation(const json_t *descriptor)
{
	const json_t *platform = json_object_get(descriptor, "platform");

	return json_object_get(json_object_get(descriptor, "annotations"),
			       "vnd.docker.reference.type") ||
	       strcmp(json_text(platform, "architecture", ""), "unknown") == 0;
}

/* Signatures, charts and the like have manifests too. */
static bool is_image(const json_t *manifest)
{
	const json_t *config = json_object_get(manifest, "config");
	const char *type = json_text(config, "mediaType", "");

	return config && (!*type || strcmp(type, "application/vnd.oci.image.config.v1+json") == 0 ||
			  strcmp(type, "application/vnd.docker.container.image.v1+json") == 0);
}

static int find_in_manifest(struct selection *selection, const json_t *manifest,
			    const json_t *platform, struct candidate *best, struct error *err)
{
	struct layout *layout = selection->layout;
	AUTO_JSON json_t *config =
		blob_from_descriptor(layout, json_object_get(manifest, "config"), err);
	AUTO_JSON json_t *blobs = json_array();
	json_t *layer;
	size_t i;

	if (!config)
		return -1;
	json_array_foreach(json_object_get(manifest, "layers"), i, layer)
		if (json_array_append_new(blobs, blob_from_descriptor(layout, layer, err)) < 0)
			return -1;
	return selection_consider(selection, config, blobs, platform, best, err);
}

static int find_in_descriptor(struct selection *selection, const json_t *descriptor, unsigned depth,
			      struct candidate *best, struct error *err)
{
	const json_t *platform = json_object_get(descriptor, "platform");

	if (is_attestation(descriptor))
		return 0;

	AUTO_JSON json_t *blob = blob_from_descriptor(selection->layout, descriptor, err);
	if (!blob)
		return -1;

	AUTO_JSON json_t *document = blob_read_json(selection->layout, blob, NULL, err);
	if (!document)
		return err->errnum == ENOENT && (depth > 0 || platform) ? 0 : -1;
	if (json_object_get(document, "manifests"))
		return find_in_index(selection, document, depth + 1, best, err);
	return is_image(document) ? find_in_manifest(selection, document, platform, best, err) : 0;
}

static int find_in_index(struct selection *selection, const json_t *index, unsigned depth,
			 struct candidate *best, struct error *err)
{
	json_t *descriptor;
	size_t i;

	if (depth > UNPACK_MAX_NESTING)
		return error_set(err, ERROR_INVALID,
				 "indexes are nested deeper than the limit of %u",
				 UNPACK_MAX_NESTING);
	json_array_foreach(json_object_get(index, "manifests"), i, descriptor)
		if (find_in_descriptor(selection, descriptor, depth, best, err) < 0)
			return -1;
	return 0;
}

static int select_from_index(struct selection *selection, const json_t *descriptor,
			     struct error *err)
{
	const json_t *notes = json_object_get(descriptor, "annotations");

	/* Where both are given, the second is only the tag. */
	json_t *name = json_object_get(notes, "io.containerd.image.name")
			       ?: json_object_get(notes, "org.opencontainers.image.ref.name");
	AUTO_JSON json_t *tags = json_pack("[O*]", name);
	CLEANUP(candidate_release) struct candidate best = { 0 };

	if (find_in_descriptor(selection, descriptor, 0, &best, err) < 0)
		return -1;
	return selection_add(selection, &best, tags, err);
}

static int select_from_docker(struct selection *selection, const json_t *entry, struct error *err)
{
	struct layout *layout = selection->layout;
	CLEANUP(candidate_release) struct candidate best = { 0 };
	AUTO_JSON json_t *config = blob_from_path(layout, json_text(entry, "Config", "?"), err);
	AUTO_JSON json_t *blobs = json_array();
	json_t *layer;
	size_t i;

	if (!config)
		return -1;
	json_array_foreach(json_object_get(entry, "Layers"), i, layer)
		if (json_array_append_new(
			    blobs, blob_from_path(layout, json_string_value(layer) ?: "?", err)) <
		    0)
			return -1;
	if (selection_consider(selection, config, blobs, NULL, &best, err) < 0)
		return -1;
	return selection_add(selection, &best, json_object_get(entry, "RepoTags"), err);
}

/* In order of preference: only the first can offer several platforms. */
static const struct listing {
	const char *file, *member;
	int (*select)(struct selection *selection, const json_t *entry, struct error *err);
} listings[] = {
	{ "index.json", "manifests", select_from_index },
	{ "manifest.json", NULL, select_from_docker },
};

/* Returns 1, or 0 if the listing is absent or empty. */
static int select_from(struct selection *selection, const struct listing *listing,
		       struct error *err)
{
	AUTO_JSON json_t *blob = blob_from_path(selection->layout, listing->file, err);
	AUTO_JSON json_t *document =
		blob ? blob_read_json(selection->layout, blob, NULL, err) : NULL;
	json_t *entries = listing->member ? json_object_get(document, listing->member) : document;
	json_t *entry;
	size_t i;

	if (!document)
		return err->errnum == ENOENT ? 0 : -1;
	json_array_foreach(entries, i, entry)
		if (listing->select(selection, entry, err) < 0)
			return -1;
	return json_array_size(entries) > 0;
}

json_t *manifest_find_images(struct layout *layout, const struct platform *platform,
			     struct warnings *warnings, struct error *err)
{
	AUTO_JSON json_t *images = json_array();
	struct selection selection = {
		.layout = layout, .wanted = *platform, .warnings = warnings, .images = images
	};
	int found = 0;

	for (size_t i = 0; found == 0 && i < COUNT_OF(listings); i++)
		found = select_from(&selection, &listings[i], err);
	if (found == 0)
		recognize_no_manifest(err);
	if (found <= 0 || selection_check(&selection, err) < 0)
		return NULL;
	return take_ptr(&images);
}
