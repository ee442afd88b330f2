/* await, mock and refusals. */
#include "cli/client/probe.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "runtime/base/units.h"

#define DEFAULT_TIMEOUT "30s"

static int read_port(const char *text, struct error *err)
{
	char *end;
	long port = strtol(text, &end, 10);

	if (*end || port < 1 || port > UINT16_MAX)
		return error_set(err, ERROR_INVALID, "expected a port from 1 to 65535, not \"%s\"",
				 text);
	return port;
}

static int check_await(const struct invocation *call, struct error *err)
{
	return read_port(call->operands[1], err) < 0 ? -1 : 0;
}

static int check_mock(const struct invocation *call, struct error *err)
{
	return read_port(call->operands[2], err) < 0 ? -1 : 0;
}

static int command_await(struct invocation *call, struct error *err)
{
	struct awaited_port awaited = { .session = call->operands[0],
					.port = read_port(call->operands[1], err),
					.exec = call->operands[2] };

	if (units_parse_duration(json_text(call->body, "timeout", DEFAULT_TIMEOUT),
				 &awaited.timeout_ms, err) < 0)
		return -1;
	return probe_await_port(&call->client, &awaited, err);
}

static int command_mock(struct invocation *call, struct error *err)
{
	return probe_mock(&call->client, call->operands[0], call->operands[1],
			  read_port(call->operands[2], err), err);
}

static int command_refusals(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *refusals = probe_refusals(&call->client, call->operands[0], err);
	json_t *event;
	size_t i;

	if (!refusals)
		return -1;
	if (call->json) {
		print_json(refusals);
		return STATUS_OK;
	}
	json_array_foreach(refusals, i, event) {
		AUTO_FREE char *line = probe_describe_refusal(event);

		if (!line)
			return error_sys(err, "cannot describe a refusal");
		print_line(line);
	}
	return STATUS_OK;
}

const struct command commands_probe[] = {
	{
		.name = "await",
		.operands = { "SESSION PORT [EXEC]", 2, 3 },
		.option_sets = SET_AWAIT,
		.check = check_await,
		.run = command_await,
		.summary = "Wait until a server in a session accepts, or the command EXEC fails",
		.examples = "sessionctl await job-7 6379 $(sessionctl exec -d job-7 redis-server)",
	},
	{
		.name = "mock",
		.operands = { "SESSION NAME[:PORT] LOCAL", 3, 3 },
		.check = check_mock,
		.run = command_mock,
		.summary = "Let a session reach NAME, which leads to a port on 127.0.0.1",
		.examples = "sessionctl mock job-7 api.example.com:80 8000",
	},
	{
		.name = "refusals",
		.operands = { "SESSION", 1, 1 },
		.option_sets = SET_JSON,
		.run = command_refusals,
		.summary = "List all that a session has been refused",
		.examples = "sessionctl refusals job-7",
	},
	{ 0 },
};
