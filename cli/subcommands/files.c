/* cp, and files ls, stat, mkdir, mv and rm. */
#include <string.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/copy.h"
#include "cli/records.h"

static int check_cp(const struct invocation *call, struct error *err)
{
	bool from_session = location_parse(call->operands[0]).session[0];
	bool to_session = location_parse(call->operands[1]).session[0];

	if (from_session != to_session)
		return 0;
	error_set(err, ERROR_INVALID, "cp needs SESSION:PATH on exactly one side");
	if (from_session)
		error_remedy(err, "write ./ before a path of yours that holds a colon");
	return -1;
}

static int command_cp(struct invocation *call, struct error *err)
{
	struct copy copy = {
		.call = call,
		.from = location_parse(call->operands[0]),
		.to = location_parse(call->operands[1]),
	};

	if ((copy.from.session[0] ? copy_out(&copy, err) : copy_in(&copy, err)) < 0)
		return error_prefix(err, "cannot copy %.100s to %.100s", call->operands[0],
				    call->operands[1]);
	if (copy.left_out > 0 && !call->quiet)
		print_note("warning: special files left out: %zu", copy.left_out);
	return STATUS_OK;
}

static int check_in_session(const char *operand, struct error *err)
{
	if (location_parse(operand).session[0])
		return 0;
	return error_set(err, ERROR_INVALID, "expected SESSION:PATH, not \"%s\"", operand);
}

static int check_files(const struct invocation *call, struct error *err)
{
	for (char **operand = call->operands; *operand; operand++)
		if (check_in_session(*operand, err) < 0)
			return -1;
	return 0;
}

/* "job:$dir" with no $dir would otherwise be all of /scratch. */
static int check_files_rm(const struct invocation *call, struct error *err)
{
	if (check_files(call, err) < 0)
		return -1;
	for (char **operand = call->operands; *operand; operand++) {
		if (strchr(*operand, ':')[1])
			continue;
		error_set(err, ERROR_INVALID, "\"%s\" has no path", *operand);
		return error_remedy(err, "is a shell variable unset?");
	}
	return 0;
}

static int check_files_mv(const struct invocation *call, struct error *err)
{
	struct location from = location_parse(call->operands[0]);
	struct location to = location_parse(call->operands[1]);

	if (to.session[0] && from.session[0] && strcmp(from.session, to.session) != 0)
		return error_set(err, ERROR_INVALID, "files mv stays within one session");
	return check_in_session(call->operands[0], err);
}

static const char *cell_name(const json_t *entry, const char *key, char out[CELL_SIZE])
{
	const char *target = json_text(entry, "target", NULL);

	if (!target)
		return json_text(entry, key, "");
	snprintf(out, CELL_SIZE, "%.120s -> %.120s", json_text(entry, key, ""), target);
	return out;
}

static int command_files_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "TYPE", "type", NULL },
		{ "MODE", "mode", NULL },
		{ "UID", "uid", cell_count },
		{ "SIZE", "size", cell_size },
		{ "MODIFIED", "mtime", cell_time },
		{ "NAME", "name", cell_name },
		{ 0 },
	};
	struct location location = location_parse(call->operands[0]);
	struct url url;

	return records_list(call, session_files_url(&url, call, &location, "/list"), columns, err);
}

static int command_files_stat(struct invocation *call, struct error *err)
{
	struct location location = location_parse(call->operands[0]);
	struct url url;

	session_files_url(&url, call, &location, "/stat");
	url_add_query(&url, "follow", call->follow ? "true" : NULL);
	return records_print(call, client_call(&call->client, "GET", &url, NULL, err), NULL);
}

static json_t *make_folder(const struct invocation *call, const char *operand, struct error *err)
{
	struct location location = location_parse(operand);
	struct url url;

	url_add_query(session_files_url(&url, call, &location, "/mkdir"), "mode", call->mode);
	return client_call(&call->client, "POST", &url, NULL, err);
}

static int command_files_mkdir(struct invocation *call, struct error *err)
{
	return records_for_each(call, make_folder);
}

static json_t *remove_path(const struct invocation *call, const char *operand, struct error *err)
{
	struct location location = location_parse(operand);
	struct url url;

	session_files_url(&url, call, &location, "");
	url_add_query(&url, "recursive", call->recursive ? "true" : NULL);
	return client_call(&call->client, "DELETE", &url, NULL, err);
}

static int command_files_rm(struct invocation *call, struct error *err)
{
	return records_for_each(call, remove_path);
}

static int command_files_mv(struct invocation *call, struct error *err)
{
	struct location from = location_parse(call->operands[0]), to = from;
	char scratch[PATH_MAX], path[PATH_MAX];
	const char *name = location_name(from.path, scratch);
	struct url url;

	to.path = location_parse(call->operands[1]).path;
	if (name && session_files_descend(call, &to, name, path, err) < 0)
		return -1;
	url_add_query(session_files_url(&url, call, &from, "/move"), "to", to.path);
	url_add_query(&url, "replace", call->force ? "true" : NULL);

	AUTO_JSON json_t *entry = client_call(&call->client, "POST", &url, NULL, err);
	if (entry && call->json)
		print_json(entry);
	return entry ? STATUS_OK : -1;
}

const struct command commands_files[] = {
	{
		.name = "cp",
		.operands = { "SRC DST", 2, 2 },
		.option_sets = SET_CP | SET_FILES | SET_QUIET,
		.needs_libraries = true,
		.check = check_cp,
		.run = command_cp,
		.summary = "Copy a file or folder; one side is SESSION:PATH, and - is a stream",
		.examples = "sessionctl cp report.csv job-7:/scratch/\n"
			    "sessionctl cp job-7:/scratch/out ./results\n"
			    "sessionctl cp job-7:log.txt - | less",
	},
	{
		.name = "files ls",
		.operands = { "SESSION:PATH", 1, 1 },
		.option_sets = SET_FILES | SET_JSON,
		.check = check_files,
		.run = command_files_ls,
		.summary = "List a folder in a session",
		.examples = "sessionctl files ls job-7:/scratch",
	},
	{
		.name = "files stat",
		.operands = { "SESSION:PATH", 1, 1 },
		.option_sets = SET_STAT | SET_FILES | SET_JSON,
		.check = check_files,
		.run = command_files_stat,
		.summary = "Describe a path in a session",
		.examples = "sessionctl files stat job-7:report.csv",
	},
	{
		.name = "files mkdir",
		.operands = { "SESSION:PATH...", 1, SIZE_MAX },
		.option_sets = SET_MKDIR | SET_FILES | SET_JSON,
		.check = check_files,
		.run = command_files_mkdir,
		.summary = "Make folders, with their parents",
		.examples = "sessionctl files mkdir job-7:in/2026",
	},
	{
		.name = "files mv",
		.operands = { "SESSION:PATH TO", 2, 2 },
		.option_sets = SET_MV | SET_FILES | SET_JSON,
		.check = check_files_mv,
		.run = command_files_mv,
		.summary = "Move or rename a path within its session",
		.examples = "sessionctl files mv job-7:draft.csv /workspace/final.csv",
	},
	{
		.name = "files rm",
		.operands = { "SESSION:PATH...", 1, SIZE_MAX },
		.option_sets = SET_RM | SET_FILES | SET_JSON,
		.check = check_files_rm,
		.run = command_files_rm,
		.summary = "Remove paths in a session",
		.examples = "sessionctl files rm -r job-7:/scratch/build",
	},
	{ 0 },
};
