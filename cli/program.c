#include "cli/program.h"

#include <fcntl.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/image_file.h"
#include "cli/manager_choice.h"
#include "cli/print.h"
#include "runtime/base/process.h"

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
	return call->command && call->command->passes_status ? STATUS_OUR_FAILURE : status;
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

static bool imports_folder(const struct invocation *call)
{
	if (command_is(call->command, "image import"))
		return image_file_is_folder(call->operands[0]);
	return call->image && image_file_is_meant(call->image) && image_file_is_folder(call->image);
}

static bool needs_libraries(const struct invocation *call)
{
	return call->command->needs_libraries || manager_choice_is_remote() || call->bundle ||
	       imports_folder(call) ||
	       (call->environment && image_file_is_meant(call->environment));
}

static int start_again_in_full(char **argv, struct error *err)
{
	char path[PATH_MAX];

	if (process_sibling_path("sessionctl-full", path, sizeof(path), err) < 0)
		return -1;
	execv(path, argv);
	return error_sys(err, "cannot run %s", path);
}

/* What was listed is printed or acted on, but a script must not take it for everything. */
static int run_and_own_up(struct invocation *call, struct error *err)
{
	AUTO_JSON json_t *unavailable = json_array();
	json_t *node;
	size_t i;

	call->client.unavailable = unavailable;
	int status = call->command->run(call, err);
	call->client.unavailable = NULL;
	json_array_foreach(unavailable, i, node)
		print_note("node %s did not answer, so what it has is left out",
			   json_string_value(node) ?: "?");
	return status == STATUS_OK && json_array_size(unavailable) > 0 ? STATUS_FAILED : status;
}

static int run_command(struct invocation *call, char **argv, struct error *err)
{
	CLEANUP(manager_choice_release) struct manager_choice choice = { 0 };

	if (!call->libraries && needs_libraries(call))
		return start_again_in_full(argv, err);
	if (invocation_read_env_files(call, err) < 0)
		return fail_to_parse(call, err);
	if (manager_choice_make(&choice, call, err) < 0)
		return -1;
	if (!call->quiet)
		print_warnings(call->warnings);
	return run_and_own_up(call, err);
}

static int dispatch(struct invocation *call, char **argv, struct error *err)
{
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
	return command_is(call->command, "help") ? call->command->run(call, err)
						 : run_command(call, argv, err);
}

static int complete(char **argv, const struct libraries *libraries, struct error *err)
{
	if (!libraries && manager_choice_is_remote())
		return start_again_in_full(argv, err);
	completion_print(argv + 2, libraries);
	return print_flush(err);
}

int program_run(int argc, char **argv, const struct libraries *libraries)
{
	CLEANUP(invocation_release) struct invocation call = { 0 };
	struct error err;

	if (fill_closed_descriptors() < 0)
		return STATUS_OUR_FAILURE;
	if (argc > 1 && strcmp(argv[1], "--complete") == 0)
		return complete(argv, libraries, &err) < 0 ? fail(&call, &err, STATUS_FAILED)
							   : STATUS_OK;
	if (invocation_parse(&call, argc, argv, &err) < 0)
		return fail_to_parse(&call, &err);
	call.libraries = libraries;

	int status = dispatch(&call, argv, &err);
	if (status < 0 || print_flush(&err) < 0)
		return fail(&call, &err, STATUS_FAILED);
	return status;
}
