/* sessionctl: a thin client of sessiond. docs/cli.md is its manual. */
#include <fcntl.h>

#include "cli/commands.h"
#include "cli/help.h"
#include "cli/local_manager.h"
#include "cli/print.h"

/* Otherwise our socket could become descriptor 1, and receive a command's output. */
static int fill_closed_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return -1;
	return 0;
}

static int fail(const struct invocation *call, const struct error *err, int status)
{
	print_failure(err);
	return call->command && call->command->runs_program ? STATUS_OUR_FAILURE : status;
}

static int fail_to_parse(const struct invocation *call, struct error *err)
{
	if (err->errnum)
		return fail(call, err, STATUS_FAILED);
	if (!err->remedy[0])
		error_remedy(err, "see \"sessionctl %s%s--help\"",
			     call->command ? call->command->name : "", call->command ? " " : "");
	return fail(call, err, STATUS_USAGE);
}

static int dispatch(struct invocation *call, struct error *err)
{
	static char root[PATH_MAX];

	if (call->version) {
		puts("sessionctl " VERSION);
		return STATUS_OK;
	}
	if (!call->command) {
		help_print_overview(call->help ? stdout : stderr, call->family);
		return call->help ? STATUS_OK : STATUS_USAGE;
	}
	if (call->help) {
		help_print_command(stdout, call->command);
		return STATUS_OK;
	}
	if (call->command->run != command_help &&
	    local_manager_find_root(call->root, root, err) < 0)
		return -1;
	if (!call->quiet)
		print_warnings(call->warnings);
	call->client = (struct client){ .root = root, .start_manager = local_manager_start };
	return call->command->run(call, err);
}

int main(int argc, char **argv)
{
	CLEANUP(invocation_release) struct invocation call = { 0 };
	struct error err;

	if (fill_closed_descriptors() < 0)
		return STATUS_OUR_FAILURE;
	if (invocation_parse(&call, argc, argv, &err) < 0)
		return fail_to_parse(&call, &err);

	int status = dispatch(&call, &err);
	if (status < 0 || print_flush(&err) < 0)
		return fail(&call, &err, STATUS_FAILED);
	return status;
}
