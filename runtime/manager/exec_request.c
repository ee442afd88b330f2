#include "runtime/manager/exec_request.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/base/fields.h"
#include "runtime/init/command_spec.h"
#include "runtime/manager/base64.h"
#include "runtime/policy/named_values.h"

#define SUMMARY_MAX_BYTES 8192
#define SUMMARY_MAX_ARGUMENTS 256

/* The keys as they come, before they are decoded. */
struct raw_request {
	struct exec_request request;
	json_t *argv, *argv_base64, *input;
};

static int read_directory(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	if (json_string_length(value) == 0 || json_string_length(value) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "expected a path of 1 to %d bytes",
				 PATH_MAX - 1);
	return 0;
}

static int read_user(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	if (json_string_length(value) == 0 || json_string_length(value) > USER_MAX_LENGTH)
		return error_set(err, ERROR_INVALID,
				 "expected USER or USER:GROUP, in 1 to %d bytes", USER_MAX_LENGTH);
	return 0;
}

static int read_terminal(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "rows", field_count, 0 },
		{ "columns", field_count, sizeof(uint64_t) },
		{ 0 },
	};
	uint64_t size[2] = { 0 };

	if (json_is_false(value))
		return 0;
	if (!json_is_true(value) && fields_read(value, fields, size, err) < 0)
		return -1;
	if (size[0] > UINT16_MAX || size[1] > UINT16_MAX)
		return error_set(err, ERROR_INVALID, "a terminal has at most %d rows or columns",
				 UINT16_MAX);
	*(uint32_t *)member = (size[0] ? size[0] : 24) << 16 | (size[1] ? size[1] : 80);
	return 0;
}

#define RAW(member) offsetof(struct raw_request, member)

static const struct field keys[] = {
	{ "argv", field_strings, RAW(argv) },
	{ "argv_base64", field_strings, RAW(argv_base64) },
	{ "env", field_variables, RAW(request.env) },
	{ "cwd", read_directory, RAW(request.cwd) },
	{ "user", read_user, RAW(request.user) },
	{ "stdin", field_bytes, RAW(input) },
	{ "open_stdin", field_bool, RAW(request.open_input) },
	{ "timeout", field_duration, RAW(request.timeout_ms) },
	{ "background", field_bool, RAW(request.background) },
	{ "encoding", field_encoding, RAW(request.base64) },
	{ "terminal", read_terminal, RAW(request.terminal_size) },
	{ 0 },
};

static json_t *decode_arguments(const json_t *encoded, struct error *err)
{
	AUTO_JSON json_t *argv = json_array();
	json_t *text;
	size_t i;

	json_array_foreach(encoded, i, text) {
		AUTO_JSON json_t *argument = base64_decode(text, err);
		const char *checked;

		if (!argument || field_string(argument, &checked, err) < 0) {
			error_prefix(err, "argv_base64: item %zu", i + 1);
			return NULL;
		}
		if (json_array_append(argv, argument) < 0)
			return json_built(NULL, err);
	}
	return take_ptr(&argv);
}

static int parse(json_t *document, bool may_lack_argv, struct exec_request *request,
		 struct error *err)
{
	struct raw_request raw = { 0 };

	*request = raw.request;
	if (fields_read(document, keys, &raw, err) < 0)
		return -1;
	if (raw.argv && raw.argv_base64)
		return error_set(err, ERROR_INVALID, "give argv or argv_base64, not both");
	if (json_array_size(raw.argv_base64) == 0 && json_array_size(raw.argv) == 0 &&
	    (raw.argv || raw.argv_base64 || !may_lack_argv)) {
		error_set(err, ERROR_INVALID, "there is no command");
		return error_remedy(err, "set \"argv\" to the program and its arguments");
	}
	*request = raw.request;
	request->argv = raw.argv ? json_incref(raw.argv) : decode_arguments(raw.argv_base64, err);
	if (!request->argv || !raw.input)
		return request->argv ? 0 : -1;
	request->input = request->base64 ? base64_decode(raw.input, err) : json_incref(raw.input);
	return request->input ? 0 : error_prefix(err, "stdin");
}

int exec_request_parse(json_t *document, struct exec_request *request, struct error *err)
{
	return parse(document, false, request, err);
}

int exec_request_parse_for_run(json_t *document, struct exec_request *request, struct error *err)
{
	return parse(document, true, request, err);
}

void exec_request_release(struct exec_request *request)
{
	json_decref(take_ptr(&request->argv));
	json_decref(take_ptr(&request->input));
	json_decref(take_ptr(&request->builtin_details));
}

int exec_request_write(const struct exec_request *request, struct error *err)
{
	struct command_writer writer = { 0 };
	const char *name;
	json_t *value;
	size_t i;

	json_array_foreach(request->argv, i, value)
		command_writer_add(&writer, COMMAND_ARGUMENT, "%s", json_string_value(value));
	json_object_foreach(request->env, name, value)
		command_writer_add(&writer, COMMAND_VARIABLE, "%s=%s", name,
				   json_string_value(value));
	if (request->builtin_event)
		command_writer_add(&writer, COMMAND_BUILTIN, "%s", "");
	if (request->expands_home)
		command_writer_add(&writer, COMMAND_HOME, "%s", "");
	if (request->user)
		command_writer_add(&writer, COMMAND_USER, "%s", request->user);
	if (request->cwd)
		command_writer_add(&writer, COMMAND_DIRECTORY, "%s", request->cwd);
	if (request->terminal_size)
		command_writer_add(&writer, COMMAND_TERMINAL, "%u", request->terminal_size);
	return command_writer_finish(&writer, err);
}

json_t *exec_request_summary(const struct exec_request *request)
{
	json_t *summary = json_array();
	size_t room = SUMMARY_MAX_BYTES;
	json_t *argument;
	size_t i;

	json_array_foreach(request->argv, i, argument) {
		size_t length = MIN(json_string_length(argument), room);

		json_array_append_new(summary,
				      json_from_bytes(json_string_value(argument), length));
		room -= length;
		if (length < json_string_length(argument) ||
		    (i + 1 == SUMMARY_MAX_ARGUMENTS && i + 1 < json_array_size(request->argv))) {
			json_array_append_new(summary, json_string("[cut]"));
			break;
		}
	}
	return summary;
}
