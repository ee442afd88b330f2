/* image import, ls, inspect, rm and prune, and snapshot. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/image_file.h"
#include "cli/records.h"

/* The names that the caller did not choose: the file's, and those in the archive. */
static void note_names(const json_t *image, const char *chosen)
{
	const json_t *names = json_object_get(image, "names");
	char text[CELL_SIZE];
	json_t *other;
	size_t i;

	if (json_array_size(names) > 0 && !chosen)
		print_note("the image is named %s", cell_list(image, "names", text));
	json_array_foreach(json_object_get(image, "others"), i, other)
		print_note("also imported %s %s", json_text(other, "digest", ""),
			   cell_list(other, "names", text));
}

static int command_image_import(struct invocation *call, struct error *err)
{
	CLEANUP(image_file_close) struct image_file file;
	struct image_upload settings = { call->name, call->image_digest, .take_tags = true };
	char derived[IMAGE_NAME_SIZE];

	if (image_file_open(&file, call, call->operands[0], err) < 0)
		return -1;

	/* "." and "rootfs/" have names too. */
	AUTO_FREE char *folder = S_ISDIR(file.status.st_mode) ? realpath(file.path, NULL) : NULL;
	if (!settings.name && file.reference[0])
		settings.name = image_file_default_name(folder ? folder : file.path, derived);

	json_t *image = image_file_upload(&file, &settings, err);
	if (image && !call->quiet && !call->json)
		note_names(image, call->name);
	return records_print(call, image, "digest");
}

static int command_image_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "DIGEST", "digest", cell_digest },    { "SIZE", "bytes", cell_size },
		{ "SESSIONS", "sessions", cell_count }, { "CREATED", "created_at", cell_time },
		{ "NAMES", "names", cell_list },        { 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/images", NULL), columns, err);
}

static int command_image_inspect(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "GET", "/v1/images/*", NULL, err), NULL);
}

static int command_image_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/images/*");
}

static int command_image_prune(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *all_removed = json_array();
	struct url url;

	url_init(&url, "/v1/images/prune", NULL);
	url_add_query(&url, "all", call->all ? "true" : NULL);
	for (bool more = true; more;) {
		AUTO_JSON json_t *reply = client_call(&call->client, "POST", &url, NULL, err);
		json_t *removed = json_object_get(reply, "removed"), *image;
		size_t i;

		if (!reply)
			return -1;
		json_array_extend(all_removed, removed);
		json_array_foreach(removed, i, image)
			if (!call->json)
				print_line(json_text(image, "digest", ""));
		more = json_is_true(json_object_get(reply, "more")) && json_array_size(removed) > 0;
	}
	if (call->json)
		print_json(all_removed);
	return STATUS_OK;
}

static int command_snapshot(struct invocation *call, struct error *err)
{
	const char *name = call->operands[1];

	if (name && json_object_set_new(call->body, "name", json_string(name)) < 0)
		return error_set(err, ERROR_INVALID, "\"%s\" is not UTF-8", name);
	return records_print_image(
		call, records_call(call, "POST", "/v1/sessions/*/snapshot", call->body, err));
}

const struct command commands_images[] = {
	{
		.name = "snapshot",
		.operands = { "SESSION [NAME]", 1, 2 },
		.option_sets = SET_QUIET | SET_JSON,
		.run = command_snapshot,
		.summary = "Store a session's files as an image, and print its digest",
		.examples = "sessionctl snapshot job-7 checkpoint\n"
			    "sessionctl create --image checkpoint",
	},
	{
		.name = "image import",
		.operands = { "FILE|DIR|-", 1, 1 },
		.option_sets = SET_IMPORT | SET_PLATFORM | SET_QUIET | SET_JSON,
		.run = command_image_import,
		.summary = "Store an archive or folder as an image, and print its digest",
		.examples = "sessionctl image import debian.tar.gz\n"
			    "sessionctl image import ./rootfs --name tools\n"
			    "docker save python:3 | sessionctl image import -",
	},
	{
		.name = "image ls",
		.option_sets = SET_JSON,
		.run = command_image_ls,
		.summary = "List images",
		.examples = "sessionctl image ls",
	},
	{
		.name = "image inspect",
		.operands = { "IMAGE", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_image_inspect,
		.summary = "Show an image",
		.examples = "sessionctl image inspect debian",
	},
	{
		.name = "image rm",
		.operands = { "IMAGE...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_image_rm,
		.summary = "Remove images that no session uses",
		.examples = "sessionctl image rm debian",
	},
	{
		.name = "image prune",
		.option_sets = SET_PRUNE | SET_JSON,
		.run = command_image_prune,
		.summary = "Remove the images with no name that no session uses",
		.examples = "sessionctl image prune",
	},
	{ 0 },
};
