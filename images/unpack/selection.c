#include "images/unpack/selection.h"

#include <string.h>

#include "images/config.h"
#include "images/name.h"
#include "images/unpack/limits.h"

/* Some tools leave the platform out. Such an image is taken to be for the one that is wanted. */
static struct platform read_platform(const struct selection *selection, const json_t *object)
{
	const char *os = json_text(object, "os", ""), *cpu = json_text(object, "architecture", "");

	return platform_make(*os ? os : selection->wanted.os,
			     *cpu ? cpu : selection->wanted.architecture,
			     json_text(object, "variant", ""));
}

static void pass_over(struct selection *selection, const struct platform *platform)
{
	char text[PLATFORM_SIZE], item[PLATFORM_SIZE + 2];
	size_t used = strlen(selection->others);

	snprintf(item, sizeof(item), " %s,", platform_format(text, platform));
	if (!strstr(selection->others, item) && used + strlen(item) < sizeof(selection->others))
		memcpy(selection->others + used, item, strlen(item) + 1);
}

static int check_layers(const json_t *layers, const json_t *blobs, struct error *err)
{
	size_t count = json_array_size(blobs);

	if (count == 0)
		return error_set(err, ERROR_INVALID, "the image has no layers, and so no files");
	if (count > UNPACK_MAX_LAYERS) {
		error_set(err, ERROR_INVALID, "the image has %zu layers, and the limit is %u",
			  count, UNPACK_MAX_LAYERS);
		return error_remedy(err, "flatten it, as `docker export` does");
	}
	if (json_array_size(layers) != count)
		return error_set(err, ERROR_INVALID,
				 "the image's manifest has %zu layers, and its configuration %zu",
				 count, json_array_size(layers));
	for (size_t i = 0; i < count; i++)
		if (!digest_digits(json_string_value(json_array_get(layers, i)) ?: ""))
			return error_set(err, ERROR_INVALID,
					 "the configuration has no SHA-256 digest for layer %zu",
					 i + 1);
	return 0;
}

static json_t *describe(const json_t *document, const char *digest, const struct platform *platform,
			json_t *blobs, struct error *err)
{
	json_t *layers = json_object_get(json_object_get(document, "rootfs"), "diff_ids");
	AUTO_JSON json_t *config = image_config_from_oci(json_object_get(document, "config"), err);
	char text[PLATFORM_SIZE];

	if (!config || check_layers(layers, blobs, err) < 0)
		return NULL;
	return json_built(json_pack("{ss ss s[] sO sO sO}", "digest", digest, "platform",
				    platform_format(text, platform), "names", "config", config,
				    "layers", layers, "blobs", blobs),
			  err);
}

int selection_consider(struct selection *selection, const json_t *config, json_t *blobs,
		       const json_t *platform, struct candidate *best, struct error *err)
{
	char digest[IMAGE_DIGEST_SIZE];
	AUTO_JSON json_t *document = blob_read_json(selection->layout, config, digest, err);
	struct platform offered = read_platform(selection, platform ?: document);
	enum platform_fit fit = platform_fit(&selection->wanted, &offered);

	/* A copy may have another platform's manifest, and none of its blobs. */
	if (!document)
		return err->errnum == ENOENT && fit <= best->fit ? 0 : -1;
	if (fit == PLATFORM_UNFIT)
		pass_over(selection, &offered);
	if (fit <= best->fit)
		return 0;
	candidate_release(best);
	*best = (struct candidate){ describe(document, digest, &offered, blobs, err), fit };
	return best->image ? 0 : -1;
}

static json_t *find_image(const struct selection *selection, const json_t *wanted)
{
	json_t *image;
	size_t i;

	json_array_foreach(selection->images, i, image)
		if (json_equal(json_object_get(image, "digest"), json_object_get(wanted, "digest")))
			return image;
	return NULL;
}

static bool is_taken(const struct selection *selection, const char *name)
{
	json_t *image, *other;
	size_t i, j;

	json_array_foreach(selection->images, i, image)
		json_array_foreach(json_object_get(image, "names"), j, other)
			if (strcmp(json_string_value(other), name) == 0)
				return true;
	return false;
}

static void add_name(struct selection *selection, json_t *names, const char *tag)
{
	const char *name = image_name_shorten(tag);
	struct error unused;

	if (image_name_check(name, &unused) < 0 || json_array_size(names) == UNPACK_MAX_NAMES)
		warnings_add(selection->warnings, WARNING_TAG, tag);
	else if (!is_taken(selection, name))
		json_array_append_new(names, json_string(name));
}

int selection_add(struct selection *selection, const struct candidate *best, const json_t *tags,
		  struct error *err)
{
	const char *first_tag = json_string_value(json_array_get(tags, 0));
	json_t *image = find_image(selection, best->image), *tag;
	size_t i;

	if (!best->image) {
		if (first_tag)
			warnings_add(selection->warnings, WARNING_PLATFORM, first_tag);
		return 0;
	}
	if (!image) {
		if (json_array_size(selection->images) == UNPACK_MAX_IMAGES)
			return error_set(err, ERROR_INVALID,
					 "the archive has more than the limit of %u images",
					 UNPACK_MAX_IMAGES);

		/* The list itself may be of one image's platforms, and the first gets the name. */
		size_t place = best->fit > selection->fit ? 0 : json_array_size(selection->images);
		if (json_array_insert(selection->images, place, image = best->image) < 0)
			return error_set(err, ERROR_UNAVAILABLE, "out of memory");
		selection->fit = place == 0 ? best->fit : selection->fit;
	}
	json_array_foreach(tags, i, tag)
		add_name(selection, json_object_get(image, "names"), json_string_value(tag) ?: "");
	return 0;
}

int selection_check(const struct selection *selection, struct error *err)
{
	char wanted[PLATFORM_SIZE];

	if (json_array_size(selection->images) > 0)
		return 0;
	if (!*selection->others) {
		error_set(err, ERROR_INVALID,
			  "the archive holds no image, only artifacts or an index");
		return error_remedy(err, "download or save the image again");
	}
	error_set(err, ERROR_INVALID, "the archive has no image for %s, only for%.*s",
		  platform_format(wanted, &selection->wanted), (int)strlen(selection->others) - 1,
		  selection->others);
	return error_remedy(err, "get the image for this platform, or choose one with --platform");
}

void candidate_release(struct candidate *candidate)
{
	json_decref(take_ptr(&candidate->image));
}
