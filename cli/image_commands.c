/* image import, ls, inspect and rm. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/image_file.h"
#include "cli/records.h"

int command_image_import(struct invocation *call, struct error *err)
{
	CLEANUP(image_file_close) struct image_file file;
	struct image_upload settings = { call->name, call->image_digest, call->quiet };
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

	return records_list(call, url_init(&url, "/v1/images", NULL), columns, err);
}

int command_image_inspect(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "GET", "/v1/images/*", NULL, err), NULL);
}

int command_image_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/images/*");
}
