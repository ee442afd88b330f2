#include "images/plan.h"

#include <string.h>

#include "images/config.h"
#include "images/digest.h"
#include "images/name.h"
#include "images/platform.h"
#include "images/unpack/limits.h"
#include "runtime/base/file.h"

#define MAX_PLAN_BYTES (2 * MIB)

/* Beside "blobs". No other may pass, since the manager adds its own, such as "scratch". */
#define PLAN_MEMBERS 5U

int plan_write(int fd, json_t *images, struct error *err)
{
	AUTO_JSON json_t *plan = json_pack("{sO}", "images", images);
	AUTO_FREE char *text = json_dumps(plan, JSON_COMPACT);

	if (text && strlen(text) > MAX_PLAN_BYTES) {
		error_set(err, ERROR_INVALID, "the archive's images take over %ju MiB to describe",
			  (uintmax_t)(MAX_PLAN_BYTES / MIB));
		return error_remedy(err, "save fewer images in one archive");
	}
	if (!text || ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    file_write_all(fd, text, strlen(text)) < 0)
		return error_sys(err, "cannot write down the archive's images");
	return 0;
}

static bool is_digest(const char *text)
{
	return digest_digits(text);
}

static bool is_name(const char *text)
{
	struct error unused;

	return image_name_check(text, &unused) == 0;
}

static bool is_platform(const char *text)
{
	char canonical[PLATFORM_SIZE];
	struct platform platform;
	struct error unused;

	return platform_parse(text, &platform, &unused) == 0 &&
	       strcmp(platform_format(canonical, &platform), text) == 0;
}

static bool is_a(const json_t *value, bool (*test)(const char *))
{
	const char *text = json_string_value(value);

	return text && strlen(text) == json_string_length(value) && test(text);
}

static bool is_list_of(const json_t *list, bool (*test)(const char *), size_t most)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!is_a(json_array_get(list, i), test))
			return false;
	return json_is_array(list) && json_array_size(list) <= most;
}

static bool is_image(const json_t *image)
{
	const json_t *layers = json_object_get(image, "layers");
	struct error unused;

	return json_object_size(image) <= PLAN_MEMBERS + !!json_object_get(image, "blobs") &&
	       is_a(json_object_get(image, "digest"), is_digest) &&
	       is_a(json_object_get(image, "platform"), is_platform) &&
	       is_list_of(json_object_get(image, "names"), is_name, UNPACK_MAX_NAMES) &&
	       is_list_of(layers, is_digest, UNPACK_MAX_LAYERS) && json_array_size(layers) > 0 &&
	       image_config_check(json_object_get(image, "config"), &unused) == 0;
}

json_t *plan_read(int fd, struct error *err)
{
	size_t length;
	AUTO_FREE char *text =
		lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_slurp(fd, MAX_PLAN_BYTES, &length);
	AUTO_JSON json_t *plan = text ? json_parse_object(text, length, err) : NULL;
	json_t *images = json_object_get(plan, "images");
	size_t count = json_array_size(images);
	bool valid = count > 0 && count <= UNPACK_MAX_IMAGES;

	for (size_t i = 0; valid && i < count; i++)
		valid = is_image(json_array_get(images, i));
	if (valid)
		return json_incref(images);
	error_set(err, ERROR_INTERNAL, "the description of the archive's images is malformed");
	return NULL;
}
