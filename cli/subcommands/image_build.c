/* image build. */
#include <string.h>

#include "cli/client/line_stream.h"
#include "cli/commands.h"
#include "cli/image_file.h"
#include "cli/records.h"

static int check_image_build(const struct invocation *call, struct error *err)
{
	const json_t *build = json_object_get(call->body, "build");

	if (!call->image)
		return error_set(err, ERROR_INVALID, "image build needs --image NAME|FILE");
	if (!json_object_get(call->body, "setup") && !json_object_get(call->body, "packages") &&
	    !json_object_get(build, "prepare"))
		return error_set(err, ERROR_INVALID, "image build needs --setup or --package");
	return image_file_check_platform(call, err);
}

static int show_news(json_t *line, void *context, struct error *err)
{
	bool *is_mid_line = context;
	const json_t *data = json_object_get(line, "data");

	if (strcmp(json_text(line, "type", ""), "step") == 0) {
		fputs(*is_mid_line ? "\n" : "", stderr);
		*is_mid_line = false;
		print_note("step %lld of %lld: %s", (long long)json_whole(line, "number"),
			   (long long)json_whole(line, "count"), json_text(line, "command", ""));
	} else if (json_string_length(data) > 0) {
		fwrite(json_string_value(data), 1, json_string_length(data), stderr);
		*is_mid_line = json_string_value(data)[json_string_length(data) - 1] != '\n';
	}
	return 0;
}

static int show_nothing(json_t *line, void *context, struct error *err)
{
	return 0;
}

static int complete_body(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *variables = json_pack("{s{sO}}", "build", "env", call->env);

	if (json_object_size(call->env) > 0 &&
	    json_object_update_recursive(call->body, variables) < 0)
		return error_sys(err, "cannot hold the variables");
	if (image_file_is_meant(call->image))
		return image_file_store(call, call->image, call->body, err);
	if (json_object_set_new(call->body, "image", json_string(call->image)) < 0)
		return error_set(err, ERROR_INVALID, "\"%s\" is not UTF-8", call->image);
	return 0;
}

static int command_image_build(struct invocation *call, struct error *err)
{
	bool is_mid_line = false;
	struct url url;

	if (complete_body(call, err) < 0)
		return -1;

	json_t *image = line_stream_follow(
		&call->client, url_init(&url, "/v1/images/build", NULL), call->body, "image",
		call->quiet ? show_nothing : show_news, &is_mid_line, err);
	fputs(is_mid_line ? "\n" : "", stderr);
	return records_print_image(call, image);
}

const struct command commands_image_build[] = {
	{
		.name = "image build",
		.option_sets = SET_BUILD | SET_PLATFORM | SET_ENV | SET_QUIET | SET_JSON,
		.check = check_image_build,
		.run = command_image_build,
		.summary = "Add packages or set-up commands to an image, and print the new digest",
		.examples =
			"sessionctl image build --image debian --name tools --package apt=jq\n"
			"sessionctl image build --image tools --name ci --setup 'useradd -m ci'",
	},
	{ 0 },
};
