/* The commands about the manager itself: doctor and shutdown. Neither starts one without need. */
#include <string.h>

#include "cli/client/transport.h"
#include "cli/commands.h"
#include "cli/local_manager.h"
#include "cli/records.h"

static void print_check(const json_t *check)
{
	const char *status = json_text(check, "status", "");
	const char *remedy = json_text(check, "remedy", "");

	print_escaped(status);
	printf("%*s", 9 - (int)strnlen(status, 8), "");
	print_escaped(json_text(check, "name", ""));
	fputs(": ", stdout);
	print_line(json_text(check, "detail", ""));
	if (*remedy && strcmp(status, "ok") != 0) {
		printf("%9sremedy: ", "");
		print_line(remedy);
	}
}

static int command_doctor(struct invocation *call, struct error *err)
{
	struct client client = { .root = call->client.root, .remote = call->client.remote };
	struct url url;
	AUTO_JSON json_t *report =
		client_call(&client, "GET", url_init(&url, "/v1/doctor", NULL), NULL, err);
	int status = STATUS_OK;
	json_t *check;
	size_t i;

	if (!report && !client.remote && transport_is_absent(err))
		report = local_manager_doctor(client.root, err);
	if (!report)
		return -1;
	if (call->json)
		print_json(report);
	json_array_foreach(json_object_get(report, "checks"), i, check) {
		if (!call->json)
			print_check(check);
		if (strcmp(json_text(check, "status", ""), "failed") == 0)
			status = STATUS_FAILED;
	}
	return status;
}

static int command_shutdown(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *result = call->client.remote
					   ? records_call(call, "POST", "/v1/shutdown", NULL, err)
					   : local_manager_stop(call->client.root, err);

	if (!result)
		return -1;
	if (call->json)
		print_json(result);
	return STATUS_OK;
}

const struct command commands_manager[] = {
	{
		.name = "doctor",
		.option_sets = SET_JSON,
		.run = command_doctor,
		.summary = "Say what this host lacks, and the remedy",
		.examples = "sessionctl doctor",
	},
	{
		.name = "shutdown",
		.option_sets = SET_JSON,
		.run = command_shutdown,
		.summary = "Destroy every session and stop the manager",
		.examples = "sessionctl --root /tmp/trial shutdown",
	},
	{ 0 },
};
