/* image import, ls, inspect and rm. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/image_file.h"

int command_image_import(struct invocation *call, struct error *err)
{
	CLEANUP(image_file_close) struct image_file file;
	struct image_upload settings = { call->image_name, call->image_digest, call->quiet };
	char derived[IMAGE_NAME_SIZE];

	if (image_file_open(&file, call->operands[0], err) < 0)
		return -1;
	if (!settings.name && file.reference[0])
		settings.name = image_file_default_name(file.path, derived);

	AUTO_JSON json_t *image = image_file_upload(&file, &call->client, &settings, err);
	if (!image)
		return -1;
	if (call->json)
		print_json(image);
	else
		print_line(json_text(image, "digest", ""));
	if (settings.name == derived && !call->quiet && !call->json)
		print_note("the image is named %s", derived);
	return STATUS_OK;
}

int command_image_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "DIGEST", "digest", cell_digest },    { "SIZE", "bytes", cell_size },
		{ "SESSIONS", "sessions", cell_count }, { "CREATED", "created_at", cell_time },
		{ "NAMES", "names", cell_list },        { 0 },
	};
	struct url url;
	AUTO_JSON json_t *images =
		client_list(&call->client, url_init(&url, "/v1/images", NULL), err);

	if (!images)
		return -1;
	if (call->json)
		print_json(images);
	else
		print_table(columns, images);
	return STATUS_OK;
}

static json_t *call_on_image(const struct invocation *call, const char *method,
			     const char *reference, struct error *err)
{
	struct url url;

	return client_call(&call->client, method, url_init(&url, "/v1/images/*", reference), NULL,
			   err);
}

int command_image_inspect(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *image = call_on_image(call, "GET", call->operands[0], err);

	if (!image)
		return -1;
	if (call->json)
		print_json(image);
	else
		print_record(image);
	return STATUS_OK;
}

int command_image_rm(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *removed = json_array();
	int status = STATUS_OK;

	for (char **reference = call->operands; *reference; reference++) {
		json_t *image = call_on_image(call, "DELETE", *reference, err);

		if (!image) {
			print_failure(err);
			status = STATUS_FAILED;
			continue;
		}
		json_array_append_new(removed, image);
		if (!call->json)
			print_line(*reference);
	}
	if (call->json)
		print_json(removed);
	return status;
}
