#include "images/pull/manifest.h"

#include "images/digest.h"
#include "runtime/base/text.h"

#define OCI_CONFIG "application/vnd.oci.image.config.v1+json"
#define DOCKER_CONFIG "application/vnd.docker.container.image.v1+json"

static int read_digest(const json_t *value, char out[IMAGE_DIGEST_SIZE], struct error *err)
{
	const char *text = json_is_string(value) ? json_string_value(value) : "";

	if (!digest_digits(text) || json_string_length(value) != strlen(text))
		return error_set(err, ERROR_INVALID, "\"%.140s\" is not a sha256 digest", text);
	text_copy(out, IMAGE_DIGEST_SIZE, text);
	return 0;
}

static int read_descriptor(const json_t *value, uint64_t limit, struct descriptor *out,
			   struct error *err)
{
	const json_t *size = json_object_get(value, "size");
	char most[UNITS_TEXT_SIZE];

	if (read_digest(json_object_get(value, "digest"), out->digest, err) < 0)
		return -1;
	if (!json_is_integer(size) || json_integer_value(size) < 0)
		return error_set(err, ERROR_INVALID, "it has no size");
	out->size = json_integer_value(size);
	if (out->size > limit)
		return error_set(err, ERROR_TOO_LARGE, "it has %ju bytes, over the limit of %s",
				 (uintmax_t)out->size, units_format_size(most, limit));
	return 0;
}

static int check_kind(const json_t *document, struct error *err)
{
	if (json_whole(document, "schemaVersion") == 1) {
		error_set(err, ERROR_INVALID, "it is in docker's schema 1, which is not supported");
		return error_remedy(err, "convert it with `skopeo copy --format oci`");
	}

	/* One that is both would be different images to different tools. */
	if (json_whole(document, "schemaVersion") != 2 ||
	    manifest_is_index(document) == !!json_object_get(document, "config"))
		return error_set(err, ERROR_INVALID, "it is neither a manifest nor an index");
	return 0;
}

json_t *manifest_parse(const char *bytes, size_t length, struct error *err)
{
	AUTO_JSON json_t *document = json_parse_object(length ? bytes : "", length, err);

	if (!document)
		error_remedy(err, "check that this host is a registry");
	return document && check_kind(document, err) == 0 ? take_ptr(&document) : NULL;
}

bool manifest_is_index(const json_t *document)
{
	return json_object_get(document, "manifests");
}

const char *manifest_media_type(const json_t *manifest)
{
	return strcmp(json_text(manifest, "mediaType", ""), DOCKER_MANIFEST) ? OCI_MANIFEST
									     : DOCKER_MANIFEST;
}

static struct platform read_platform(const json_t *platform)
{
	return platform_make(json_text(platform, "os", ""), json_text(platform, "architecture", ""),
			     json_text(platform, "variant", ""));
}

/* 0 if the entry will not do. One that names no processor is the last resort. */
static int rank(const json_t *entry, const struct platform *wanted)
{
	struct platform offered = read_platform(json_object_get(entry, "platform"));
	enum platform_fit fit = platform_fit(wanted, &offered);

	if (fit == PLATFORM_UNFIT || json_object_get(entry, "artifactType"))
		return 0;
	return *offered.architecture ? 1 + (int)fit : 1;
}

static int name_the_others(const json_t *entries, const struct platform *wanted, struct error *err)
{
	char offered[200] = "", text[PLATFORM_SIZE];
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		struct platform one = read_platform(json_object_get(entry, "platform"));
		size_t used = strlen(offered);

		platform_format(text, &one);
		if (*one.architecture && strcmp(one.architecture, "unknown") != 0 &&
		    used + strlen(", ") + strlen(text) < sizeof(offered))
			stpcpy(stpcpy(offered + used, used ? ", " : ""), text);
	}
	error_set(err, ERROR_IMAGE_NOT_FOUND, "it has no image for %s",
		  platform_format(text, wanted));
	return *offered ? error_remedy(err, "choose a platform from %s", offered) : -1;
}

int manifest_choose(const json_t *index, const struct platform *platform, struct descriptor *out,
		    struct error *err)
{
	const json_t *entries = json_object_get(index, "manifests"), *entry, *best = NULL;
	char text[PLATFORM_SIZE];
	int best_rank = 0;
	size_t i;

	json_array_foreach(entries, i, entry) {
		int entry_rank = rank(entry, platform);

		if (entry_rank > best_rank) {
			best_rank = entry_rank;
			best = entry;
		}
	}
	if (!best)
		return name_the_others(entries, platform, err);
	if (read_descriptor(best, PULL_MAX_DOCUMENT, out, err) < 0)
		return error_prefix(err, "the entry for %s", platform_format(text, platform));
	return 0;
}

static int read_layers(const json_t *layers, struct pull_plan *plan, struct error *err)
{
	struct descriptor blob = { 0 };
	const json_t *layer;
	size_t i;

	if (json_array_size(layers) > PULL_MAX_LAYERS)
		return error_set(err, ERROR_TOO_LARGE, "it has %zu layers, over the limit of %u",
				 json_array_size(layers), PULL_MAX_LAYERS);
	plan->layer_count = json_array_size(layers);
	json_array_foreach(layers, i, layer) {
		if (read_descriptor(layer, PULL_MAX_BYTES, &blob, err) < 0)
			return error_prefix(err, "layer %zu", i + 1);
		text_copy(plan->layers[i].digest, IMAGE_DIGEST_SIZE, blob.digest);
		plan->layers[i].size = blob.size;
	}
	return 0;
}

int manifest_read(const json_t *manifest, struct descriptor *config, struct pull_plan *plan,
		  struct error *err)
{
	const json_t *described = json_object_get(manifest, "config");
	const char *type = json_text(described, "mediaType", OCI_CONFIG);

	/* Early docker wrote the last of these. */
	if (strcmp(type, OCI_CONFIG) != 0 && strcmp(type, DOCKER_CONFIG) != 0 &&
	    strcmp(type, "application/octet-stream") != 0)
		return error_set(err, ERROR_INVALID, "it is not an image, but a %.200s",
				 json_text(manifest, "artifactType", type));
	if (read_descriptor(described, PULL_MAX_DOCUMENT, config, err) < 0)
		return error_prefix(err, "the configuration");
	return read_layers(json_object_get(manifest, "layers"), plan, err);
}

/* The import would refuse it too, but only once every layer had been fetched. */
static int check_platform(const json_t *config, const struct platform *wanted, struct error *err)
{
	struct platform offered = read_platform(config);
	char wanted_text[PLATFORM_SIZE], offered_text[PLATFORM_SIZE];

	if (platform_fit(wanted, &offered) != PLATFORM_UNFIT)
		return 0;
	error_set(err, ERROR_IMAGE_NOT_FOUND, "it is for %s, not %s",
		  platform_format(offered_text, &offered), platform_format(wanted_text, wanted));
	return error_remedy(err, "get the image for this platform, or choose one with --platform");
}

int manifest_read_config(const char *bytes, size_t length, const struct platform *platform,
			 struct pull_plan *plan, struct error *err)
{
	AUTO_JSON json_t *config = json_parse_object(length ? bytes : "", length, err);
	const json_t *ids = json_object_get(json_object_get(config, "rootfs"), "diff_ids"), *id;
	size_t i;

	if (!config || check_platform(config, platform, err) < 0)
		return -1;
	if (json_array_size(ids) != plan->layer_count)
		return error_set(err, ERROR_INVALID, "it names %zu layers, and the manifest %u",
				 json_array_size(ids), plan->layer_count);
	json_array_foreach(ids, i, id)
		if (read_digest(id, plan->layers[i].diff_id, err) < 0)
			return -1;
	return 0;
}
