/* The tool that runs a command, and keeps the start of its output. */
#include <string.h>
#include <sys/param.h>

#include "runtime/manager/base64.h"
#include "runtime/manager/tool_state.h"

struct work {
	struct tool_call *call;
	struct exec_attachment attachment;
	bool truncated;
	size_t lengths[2];
	char output[]; /* `limit` bytes for each stream */
};

static char *output_of(struct work *work, int stream)
{
	return work->output + (stream - 1) * work->call->arguments.limit;
}

static void on_output(void *context, int stream, const char *data, size_t length)
{
	struct work *work = context;
	size_t *kept = &work->lengths[stream - 1];
	size_t taken = MIN(length, work->call->arguments.limit - *kept);

	memcpy(output_of(work, stream) + *kept, data, taken);
	*kept += taken;
	work->truncated |= taken < length;
}

/* The rule that a failed command ran into, or null. */
static json_t *find_rule(const json_t *result)
{
	static const char *const causes[] = { "budget", "memory", "pids", "scratch" };
	const json_t *refusal = json_array_get(json_object_get(result, "refused"), 0);
	json_t *notice;
	size_t i;

	if (json_whole(result, "exit_code") == 0)
		return json_null();
	json_array_foreach(json_object_get(result, "notices"), i, notice)
		for (size_t k = 0; k < COUNT_OF(causes); k++)
			if (strcmp(json_text(notice, "cause", ""), causes[k]) == 0)
				return json_sprintf(
					"%s%s",
					json_is_true(json_object_get(result, "timed_out"))
						? "timed out; "
						: "",
					json_text(notice, "message", ""));
	if (!refusal)
		return json_null();
	return json_sprintf("refused %s:%d: %s", json_text(refusal, "host", ""),
			    (int)json_whole(refusal, "port"), json_text(refusal, "reason", ""));
}

static void on_done(void *context, json_t *outcome, const struct error *failure)
{
	struct work *work = context;
	struct error err;

	if (!outcome) {
		tool_call_finish(work->call, NULL, failure);
		return;
	}

	json_t *result = json_pack("{so so sb so}", "stdout",
				   json_from_bytes(output_of(work, 1), work->lengths[0]), "stderr",
				   json_from_bytes(output_of(work, 2), work->lengths[1]),
				   "truncated", work->truncated, "blocked", find_rule(outcome));
	if (json_object_update(result, outcome) < 0)
		json_decref(take_ptr(&result));
	tool_call_finish(work->call, json_built(result, &err), &err);
}

static int start(struct tool_call *call, struct error *err)
{
	static const struct exec_hooks hooks = { .on_output = on_output, .on_done = on_done };
	const struct tool_arguments *arguments = &call->arguments;
	CLEANUP(exec_request_release) struct exec_request request = { 0 };

	if (!arguments->command == !arguments->argv)
		return error_set(err, ERROR_INVALID, "give either \"command\" or \"argv\"");

	json_t *argv = arguments->argv ? json_incref(arguments->argv)
				       : json_pack("[sss]", "/bin/sh", "-c", arguments->command);
	AUTO_JSON json_t *document =
		json_built(json_pack("{so ss? sO?}", "argv", argv, "cwd", arguments->cwd, "stdin",
				     arguments->input),
			   err);
	if (!document || exec_request_parse(document, &request, err) < 0)
		return -1;
	request.timeout_ms = arguments->timeout_ms;
	request.paid = true;

	struct work *work = call->work = calloc(1, sizeof(*work) + 2 * arguments->limit);
	if (!work)
		return error_sys(err, "cannot hold the call");
	work->call = call;
	work->attachment = (struct exec_attachment){ .hooks = &hooks, .context = work };
	return exec_start(call->watch.session, &call->caller, &request, &work->attachment, err);
}

static void stop(struct tool_call *call)
{
	AUTO_FREE struct work *work = take_ptr(&call->work);

	if (work)
		exec_detach(&work->attachment);
}

static const struct field fields[] = {
	{ "command", field_string, ARGUMENT(command) },
	{ "argv", field_strings, ARGUMENT(argv) },
	{ "cwd", field_string, ARGUMENT(cwd) },
	{ "stdin", field_bytes, ARGUMENT(input) },
	{ "timeout", field_duration, ARGUMENT(timeout_ms) },
	{ "limit", tool_field_limit, ARGUMENT(limit) },
	{ 0 },
};

const struct tool tool_exec = { "exec", fields, .runs_program = true, .start = start,
				.stop = stop };
