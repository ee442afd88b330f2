/* image pull. The manager does the fetching; we bring the credentials, and show how it goes. */
#include <string.h>

#include "cli/client/line_stream.h"
#include "cli/commands.h"
#include "cli/docker_config.h"
#include "cli/progress.h"
#include "cli/records.h"

struct pulling {
	const struct invocation *call;
	struct progress progress;
};

static int check_image_pull(const struct invocation *call, struct error *err)
{
	struct image_reference reference;

	return image_reference_parse(call->operands[0], &reference, err);
}

static int show_news(json_t *line, void *context, struct error *err)
{
	struct pulling *self = context;
	const char *type = json_text(line, "type", "");

	if (self->call->quiet)
		return 0;
	if (strcmp(type, "resolved") == 0) {
		print_note("%s is %s; %lld of its %lld layers to fetch",
			   json_text(line, "reference", ""), json_text(line, "digest", ""),
			   (long long)(json_whole(line, "layers") - json_whole(line, "held")),
			   (long long)json_whole(line, "layers"));
		progress_begin(&self->progress, "pulling", self->call->operands[0],
			       json_whole(line, "bytes"));
	} else if (strcmp(type, "progress") == 0) {
		progress_update(&self->progress, json_whole(line, "bytes"));
	} else if (strcmp(type, "retry") == 0) {
		progress_end(&self->progress);
		print_note("trying again in %lld ms: %s", (long long)json_whole(line, "wait_ms"),
			   json_text(line, "reason", ""));
	}
	return 0;
}

static int complete_body(struct invocation *call, struct error *err)
{
	struct image_reference reference;

	if (image_reference_parse(call->operands[0], &reference, err) < 0 ||
	    invocation_name_body(call, "reference", err) < 0)
		return -1;

	AUTO_JSON json_t *credentials = docker_config_credentials(&reference, err);
	if (!credentials)
		return -1;
	if (json_is_object(credentials))
		json_object_set(call->body, "credentials", credentials);
	if (call->platform)
		json_object_set_new(call->body, "platform", json_string(call->platform));
	return 0;
}

static int command_image_pull(struct invocation *call, struct error *err)
{
	struct pulling self = { .call = call };
	struct url url;

	if (complete_body(call, err) < 0)
		return -1;

	json_t *image = line_stream_follow(&call->client, url_init(&url, "/v1/images/pull", NULL),
					   call->body, "image", show_news, &self, err);
	progress_end(&self.progress);
	return records_print_image(call, image);
}

const struct command commands_image_pull[] = {
	{
		.name = "image pull",
		.operands = { "REF", 1, 1 },
		.option_sets = SET_PULL | SET_PLATFORM | SET_QUIET | SET_JSON,
		.check = check_image_pull,
		.run = command_image_pull,
		.summary = "Fetch an image from a registry, and print its digest",
		.examples = "sessionctl image pull debian:12\n"
			    "sessionctl image pull registry.example.com/team/app:1.4 --name app",
	},
	{ 0 },
};
