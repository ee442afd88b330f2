#include "runtime/policy/environment_file.h"

#include <string.h>

#include "runtime/base/text.h"
#include "runtime/policy/hosted_form.h"
#include "runtime/policy/network_settings.h"

struct reading {
	const struct environment_file *file;
	json_t *result;
};

struct environment *environment_parse_written(json_t *document, struct error *err)
{
	AUTO_JSON json_t *ours = hosted_form_convert(document, err);

	if (!ours || network_settings_refuse_bounds(json_object_get(ours, "network"), err) < 0)
		return NULL;
	return environment_parse(ours, err);
}

/* What is no relative path, "~/x" included, is left for the validator to explain. */
static int make_absolute(json_t *object, const char *key, const char *folder, struct error *err)
{
	const char *path = json_text(object, key, "");

	if (!*path || *path == '/' || *path == '~' ||
	    strlen(path) != json_string_length(json_object_get(object, key)))
		return 0;
	while (text_starts_with(path, "./"))
		path += 1 + strspn(path + 1, "/");

	const char *separator = strcmp(folder, "/") == 0 ? "" : "/";
	if (json_object_set_new(object, key, json_sprintf("%s%s%s", folder, separator, path)) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "the name of the file's folder is not UTF-8");
	return error_remedy(err, "move the file, or write absolute paths in it");
}

static int validate(json_t *document, void *context, struct error *err)
{
	struct reading *reading = context;
	const struct environment_file *file = reading->file;
	json_t *mount;
	size_t i;

	json_array_foreach(json_object_get(document, "mounts"), i, mount)
		if (make_absolute(mount, "source", file->folder, err) < 0)
			return -1;
	if (file->is_file && file->is_file(json_text(document, "image", "")) &&
	    make_absolute(document, "image", file->folder, err) < 0)
		return -1;

	AUTO_ENVIRONMENT struct environment *environment = environment_parse_written(document, err);
	if (!environment)
		return -1;
	reading->result = json_incref(environment->document);
	return 0;
}

json_t *environment_file_read(const struct environment_file *file, struct error *err)
{
	static const char *const text_keys[] = { "name",   "description", "image",  "env",
						 "labels", "metadata",    "source", "packages",
						 "setup",  "prepare",     NULL };
	struct reading reading = { .file = file };
	struct settings_file settings = { .name = file->name,
					  .bytes = file->bytes,
					  .length = file->length,
					  .text_keys = text_keys,
					  .validate = validate,
					  .context = &reading };

	json_decref(settings_file_read(&settings, err));
	return reading.result;
}
