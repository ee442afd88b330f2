/* environment apply, ls, show and rm. */
#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/image_file.h"
#include "cli/libraries.h"
#include "cli/records.h"
#include "runtime/base/text.h"

/* A stored environment outlives the file, so it holds the archive's digest. */
static int import_image(const struct invocation *call, json_t *environment, struct error *err)
{
	const char *path = json_text(environment, "image", "");

	return path[0] == '/' ? image_file_store(call, path, environment, err) : 0;
}

static int settle_name(const struct invocation *call, json_t *environment, struct error *err)
{
	const char *name = call->name ? call->name : json_text(environment, "name", NULL);
	char derived[IMAGE_NAME_SIZE];

	/* "-" yields no name, and a pipe's path no useful one. */
	if (!name && !text_starts_with(call->operands[0], "/dev/"))
		name = image_file_default_name(call->operands[0], derived);
	if (name && json_object_set_new(environment, "name", json_string(name)) == 0)
		return 0;
	error_set(err, ERROR_INVALID, "the environment has no name");
	return error_remedy(err, "give it a \"name\" key, or use --name");
}

static int command_environment_apply(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *environment = call->libraries->read_environment(call->operands[0], err);
	struct url url;

	if (!environment || settle_name(call, environment, err) < 0 ||
	    import_image(call, environment, err) < 0)
		return -1;
	url_init(&url, "/v1/environments/*", json_text(environment, "name", ""));

	json_t *stored = client_call(&call->client, "PUT", &url, environment, err);
	if (stored && !call->quiet && !call->json)
		print_note("%s version %lld",
			   json_is_true(json_object_get(stored, "changed")) ? "stored as"
									    : "unchanged, at",
			   (long long)json_whole(stored, "version"));
	return records_print(call, stored, "name");
}

/* The API lists what is stored. People also want to see what came with the manager. */
static void add_shipped(const struct invocation *call, json_t *records)
{
	struct error ignored;
	struct url url;
	AUTO_JSON json_t *cell =
		client_call(&call->client, "GET", url_init(&url, "/v1/environments/cell", NULL),
			    NULL, &ignored);

	if (cell && json_whole(cell, "version") == 0)
		json_array_append(records, cell);
}

static int command_environment_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "NAME", "name", NULL },
		{ "TENANT", "tenant", NULL },
		{ "VERSION", "version", cell_count },
		{ "IMAGE", "image", cell_image },
		{ "LOCKED", "locked", cell_flag },
		{ "UPDATED", "updated_at", cell_time },
		{ "DESCRIPTION", "description", NULL },
		{ 0 },
	};
	struct url url;

	url_init(&url, "/v1/environments", NULL);
	if (call->json)
		return records_list(call, &url, columns, err);

	AUTO_JSON json_t *records = client_list(&call->client, &url, err);
	if (!records)
		return -1;
	add_shipped(call, records);
	print_table(columns, records);
	return STATUS_OK;
}

static int command_environment_show(struct invocation *call, struct error *err)
{
	return records_print(call, records_call(call, "GET", "/v1/environments/*", NULL, err),
			     NULL);
}

static int command_environment_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/environments/*");
}

const struct command commands_environments[] = {
	{
		.name = "environment apply",
		.operands = { "FILE|-", 1, 1 },
		.option_sets = SET_APPLY | SET_QUIET | SET_JSON,
		.needs_libraries = true,
		.run = command_environment_apply,
		.summary = "Store the environment in a YAML or JSON file",
		.examples = "sessionctl environment apply ap-sandbox.yaml\n"
			    "sessionctl run --environment ap-sandbox -- ./job",
	},
	{
		.name = "environment ls",
		.option_sets = SET_JSON,
		.run = command_environment_ls,
		.summary = "List environments",
		.examples = "sessionctl environment ls",
	},
	{
		.name = "environment show",
		.operands = { "NAME", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_environment_show,
		.summary = "Show an environment, without its variables' values",
		.examples = "sessionctl environment show ap-sandbox",
	},
	{
		.name = "environment rm",
		.operands = { "NAME...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_environment_rm,
		.summary = "Remove environments; their sessions go on",
		.examples = "sessionctl environment rm ap-sandbox",
	},
	{ 0 },
};
