/* secret set, ls and rm. No message quotes what might be a value. */
#include <string.h>
#include <termios.h>

#include "cli/cells.h"
#include "cli/commands.h"
#include "cli/records.h"
#include "cli/terminal.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define INPUT_MAX_BYTES ((size_t)64 * 1024) /* the manager has the real limit */
#define TERMINAL_LINE_MAX 4096              /* the kernel drops the rest of a longer line */

static int check_secret_set(const struct invocation *call, struct error *err)
{
	if (call->operand_count == 1 && !strchr(call->operands[0], '='))
		return 0;
	error_set(err, ERROR_INVALID, "secret set takes a name alone: others can see arguments");
	return error_remedy(err, "give the value on standard input, and each host its own --host");
}

static char *read_typed(const char *name, size_t *length, struct error *err)
{
	AUTO_FREE char *line = malloc(TERMINAL_LINE_MAX);
	char shown[80];

	if (!line || !terminal_hide_input()) {
		error_sys(err, "cannot read the value from this terminal without showing it");
		return NULL;
	}
	fprintf(stderr,
		"Value of %s (not shown): ", text_escape(shown, sizeof(shown), name, strlen(name)));

	ssize_t n = TEMP_FAILURE_RETRY(read(STDIN_FILENO, line, TERMINAL_LINE_MAX));
	int left = 0;

	if (n < 0)
		error_sys(err, "cannot read the value");

	/* The rest of a paste would go to the shell, and into its history. */
	ioctl(STDIN_FILENO, FIONREAD, &left);
	tcflush(STDIN_FILENO, TCIFLUSH);
	terminal_restore();
	fputc('\n', stderr);
	if (n == TERMINAL_LINE_MAX || left > 1) {
		error_set(err, ERROR_INVALID, "a typed value is one line of under 4,095 bytes");
		error_remedy(err, "give a longer one in a file or a pipe");
		return NULL;
	}
	*length = n;
	return n < 0 ? NULL : take_ptr(&line);
}

static char *read_piped(size_t *length, struct error *err)
{
	char *bytes = file_slurp(STDIN_FILENO, INPUT_MAX_BYTES, length);

	if (!bytes)
		error_sys(err, "cannot read the value from standard input");
	return bytes;
}

static int store_value(json_t *body, const char *value, size_t length, struct error *err)
{
	if (length > 0 && value[length - 1] == '\n')
		length -= length > 1 && value[length - 2] == '\r' ? 2 : 1;
	if (length == 0) {
		error_set(err, ERROR_INVALID, "the value on standard input is empty");
		return error_remedy(err, "is a shell variable unset?");
	}
	if (memchr(value, '\0', length) ||
	    json_object_set_new(body, "value", json_stringn(value, length)) < 0) {
		error_set(err, ERROR_INVALID, "the value is not UTF-8 text");
		return error_remedy(err, "if its file is UTF-16, convert it with iconv");
	}
	return 0;
}

static int command_secret_set(struct invocation *call, struct error *err)
{
	size_t length = 0;
	AUTO_FREE char *value = isatty(STDIN_FILENO) ? read_typed(call->operands[0], &length, err)
						     : read_piped(&length, err);

	if (!value || store_value(call->body, value, length, err) < 0)
		return -1;
	return records_print(call, records_call(call, "PUT", "/v1/secrets/*", call->body, err),
			     "name");
}

static int command_secret_ls(struct invocation *call, struct error *err)
{
	static const struct column columns[] = {
		{ "NAME", "name", NULL },
		{ "VERSION", "version", cell_count },
		{ "UPDATED", "updated_at", cell_time },
		{ "HOSTS", "hosts", cell_list },
		{ 0 },
	};
	struct url url;

	return records_list(call, url_init(&url, "/v1/secrets", NULL), columns, err);
}

static int command_secret_rm(struct invocation *call, struct error *err)
{
	return records_delete_each(call, "/v1/secrets/*");
}

const struct command commands_secrets[] = {
	{
		.name = "secret set",
		.operands = { "NAME", 1, SIZE_MAX },
		.option_sets = SET_SECRET | SET_JSON,
		.check = check_secret_set,
		.run = command_secret_set,
		.summary = "Store a secret, whose value comes from standard input",
		.examples =
			"sessionctl secret set API_KEY --host api.example.com <key.txt\n"
			"sessionctl create --image debian --allow api.example.com --secret API_KEY",
	},
	{
		.name = "secret ls",
		.option_sets = SET_JSON,
		.run = command_secret_ls,
		.summary = "List secrets, without their values",
		.examples = "sessionctl secret ls",
	},
	{
		.name = "secret rm",
		.operands = { "NAME...", 1, SIZE_MAX },
		.option_sets = SET_JSON,
		.run = command_secret_rm,
		.summary = "Remove secrets, from running sessions too",
		.examples = "sessionctl secret rm API_KEY",
	},
	{ 0 },
};
