#include "cli/library/tool.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "cli/client/variable.h"
#include "runtime/base/text.h"

#define FIXTURE_VARIABLE "SESSIONCTL_FIXTURE="
#define PROGRAM_PREFIX "sessionctl: "

static size_t count_words(const char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

static const char **make_argv(const struct tool_call *call)
{
	size_t words = count_words(call->words), more = count_words(call->more);
	const char **argv = calloc(words + more + 2, sizeof(*argv));

	if (!argv)
		return NULL;
	argv[0] = variable_get("SESSIONCTL") ?: "sessionctl";
	for (size_t i = 0; i < words + more; i++)
		argv[1 + i] = i < words ? call->words[i] : call->more[i - words];
	return argv;
}

/* `fixture` is the variable's whole entry, or NULL. */
static char **make_environment(char *fixture)
{
	size_t inherited = count_words((const char *const *)environ), count = 0;
	char **entries = calloc(inherited + 2, sizeof(*entries));

	if (!entries)
		return NULL;
	for (size_t i = 0; i < inherited; i++)
		if (!fixture || !text_starts_with(environ[i], FIXTURE_VARIABLE))
			entries[count++] = environ[i];
	entries[count] = fixture;
	return entries;
}

static pid_t spawn(const struct tool_call *call, int output, int errors, struct error *err)
{
	char fixture[sizeof(FIXTURE_VARIABLE) + PATH_MAX];
	AUTO_FREE const char **argv = make_argv(call);
	AUTO_FREE char **environment = make_environment(call->fixture ? fixture : NULL);
	posix_spawn_file_actions_t actions;
	pid_t process;

	snprintf(fixture, sizeof(fixture), FIXTURE_VARIABLE "%s", call->fixture ?: "");
	if (!argv || !environment || posix_spawn_file_actions_init(&actions) != 0)
		return error_sys(err, "cannot run sessionctl");

	int failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ?:
		      posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) ?:
		      posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) ?:
		      posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) ?:
		      posix_spawnp(&process, argv[0], &actions, NULL, (char *const *)argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	if (!failure)
		return process;
	errno = failure;
	error_sys(err, "cannot run %s", argv[0]);
	return error_remedy(err, "put sessionctl on PATH, or its path in SESSIONCTL");
}

/* Its last line may be a remedy, and its first ones warnings, so all are kept. */
static void explain(int errors, struct error *err)
{
	char text[sizeof(err->message)] = "";
	ssize_t length = pread(errors, text, sizeof(text) - 1, 0);

	if (length > 0 && text[length - 1] == '\n')
		text[length - 1] = '\0';
	if (text_starts_with(text, PROGRAM_PREFIX))
		error_set(err, ERROR_INVALID, "%s", text + strlen(PROGRAM_PREFIX));
	else
		error_set(err, ERROR_INTERNAL, "sessionctl failed: %s", text);
}

/* Empty if it ended without one. */
static char *read_line(int fd)
{
	char line[PATH_MAX];
	size_t length = 0;

	while (length < sizeof(line) && TEMP_FAILURE_RETRY(read(fd, line + length, 1)) == 1 &&
	       line[length] != '\n')
		length++;
	return strndup(line, length);
}

/* A caller that ignores SIGCHLD gets no status. Then a message and no result is a failure. */
static bool has_succeeded(pid_t process, const char *line, int errors)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) < 0)
		return *line || lseek(errors, 0, SEEK_END) == 0;
	return status == 0;
}

static char *run(const struct tool_call *call, pid_t *running, struct error *err)
{
	AUTO_CLOSE int errors = memfd_create("sessionctl-errors", MFD_CLOEXEC);
	int ends[2];

	if (errors < 0 || pipe2(ends, O_CLOEXEC) < 0) {
		error_sys(err, "cannot collect the output of sessionctl");
		return NULL;
	}

	AUTO_CLOSE int output = ends[0];
	pid_t process = spawn(call, ends[1], errors, err);
	close(ends[1]);
	if (process < 0)
		return NULL;

	AUTO_FREE char *line = read_line(output);
	if (!line) {
		error_sys(err, "cannot hold the output of sessionctl");
		tool_stop(process);
		return NULL;
	}
	if (running && *line) {
		*running = process;
		return take_ptr(&line);
	}
	close_fd(&output);
	if (has_succeeded(process, line, errors) && !running)
		return take_ptr(&line);
	explain(errors, err);
	return NULL;
}

char *tool_run(const struct tool_call *call, struct error *err)
{
	return run(call, NULL, err);
}

char *tool_start(const struct tool_call *call, pid_t *process, struct error *err)
{
	return run(call, process, err);
}

void tool_stop(pid_t process)
{
	/* If the caller has reaped it, the number may be another process's. */
	if (waitpid(process, NULL, WNOHANG) == 0 && kill(process, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(process, NULL, 0));
}
