/* fixture start and fixture stop. */
#include "cli/fixture.h"
#include "cli/commands.h"
#include "cli/fixture_end.h"
#include "cli/fixture_keeper.h"
#include "cli/records.h"

static int command_fixture_start(struct invocation *call, struct error *err)
{
	struct fixture_report report = { 0 };

	if (json_object_get(call->body, "private") && call->client.remote)
		return error_set(err, ERROR_INVALID,
				 "--private and SESSIONCTL_HOST name different managers");
	if (fixture_keeper_start(call, &report, err) < 0)
		return -1;

	json_t *record = json_pack("{ss ss sb}", "folder", report.folder, "id",
				   fixture_id(report.folder), "private", report.is_private);
	return records_print(call, json_built(record, err), "folder");
}

static int command_fixture_stop(struct invocation *call, struct error *err)
{
	const char *folder = call->operands[0];

	if (fixture_id(folder) && access(folder, F_OK) < 0 && errno == ENOENT)
		return STATUS_OK;
	return fixture_check_open(folder, err) < 0 ? -1 : fixture_end(call, folder, err);
}

const struct command commands_fixture[] = {
	{
		.name = "fixture start",
		.operands = { "PID", 1, 1 },
		.option_sets = SET_JSON | SET_FIXTURE,
		.run = command_fixture_start,
		.summary = "Open a fixture, whose sessions end when process PID does",
		.examples = "export SESSIONCTL_FIXTURE=$(sessionctl fixture start $$)",
	},
	{
		.name = "fixture stop",
		.operands = { "FIXTURE", 1, 1 },
		.run = command_fixture_stop,
		.summary = "End a fixture's sessions now, and its manager if that is private",
		.examples = "sessionctl fixture stop $SESSIONCTL_FIXTURE",
	},
	{ 0 },
};
