#include "cli/local_manager.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/client/transport.h"
#include "runtime/base/default_root.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"

#define MAX_OUTPUT ((size_t)1024 * 1024)
#define MAX_VARIABLES 32

/* The manager outlives its caller, so it gets only these, and none of the caller's secrets. */
static const char *const inherited[] = {
	"PATH=",         "SESSIOND_",      "XDG_RUNTIME_DIR=", "DBUS_SESSION_BUS_ADDRESS=",
	"ASAN_OPTIONS=", "UBSAN_OPTIONS=", "LSAN_OPTIONS=",
};

static int join(char root[PATH_MAX], const char *folder, const char *rest, struct error *err)
{
	if (snprintf(root, PATH_MAX, "%s/%s", folder, rest) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "the state directory's path is too long");
	return 0;
}

int local_manager_find_root(const char *chosen, char root[PATH_MAX], struct error *err)
{
	char fallback[PATH_MAX];

	if (!chosen && default_root_find(fallback, err) < 0)
		return -1;
	chosen = chosen ?: fallback;
	if (chosen[0] == '/')
		return join(root, "", chosen + 1, err);

	AUTO_FREE char *here = getcwd(NULL, 0);
	if (!here)
		return error_sys(err, "cannot find the current directory");
	return join(root, here, chosen, err);
}

static _Noreturn void become_sessiond(const char *const argv[], int output, int errors)
{
	const int fds[] = { open("/dev/null", O_RDONLY), output, errors };
	char *environment[MAX_VARIABLES + 1] = { 0 };
	size_t count = 0;

	for (char **entry = environ; *entry; entry++)
		for (size_t i = 0; i < COUNT_OF(inherited); i++)
			if (text_starts_with(*entry, inherited[i]) && count < MAX_VARIABLES)
				environment[count++] = *entry;

	/* Ctrl-C at one caller must not kill a manager that others are waiting for. */
	setsid();
	process_reset_signals();
	if (process_arrange_fds(0, fds, COUNT_OF(fds)) == 0)
		execve(argv[0], (char *const *)argv, environment);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
	_exit(127);
}

static char *read_back(int fd)
{
	size_t length;

	return lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_slurp(fd, MAX_OUTPUT, &length);
}

/* The first line that sessiond wrote is the cause, and a second one the remedy. */
static int explain_failure(int errors, int status, struct error *err)
{
	AUTO_FREE char *text = read_back(errors);
	char *rest = text;
	const char *lines[2] = { "", "" };

	for (size_t i = 0; rest && i < COUNT_OF(lines); i++) {
		lines[i] = strsep(&rest, "\n");
		if (text_starts_with(lines[i], "sessiond: "))
			lines[i] += strlen("sessiond: ");
	}
	if (!*lines[0])
		return error_set(err, ERROR_INTERNAL, "sessiond ended with status %d",
				 WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	error_set(err, ERROR_UNAVAILABLE, "%s", lines[0]);
	return error_remedy(err, "%s", lines[1]);
}

/*
 * Runs `sessiond --root ROOT --as-before MODE`, with `output` as its standard output. Memory
 * files, unlike pipes, cannot keep us waiting on a daemon that holds them open.
 */
static int run_sessiond(const char *root, const char *mode, int output, struct error *err)
{
	AUTO_CLOSE int errors = memfd_create("sessiond-errors", MFD_CLOEXEC);
	char path[PATH_MAX];
	int status;

	if (output < 0 || errors < 0)
		return error_sys(err, "cannot collect the output of sessiond");
	if (process_sibling_path("sessiond", path, sizeof(path), err) < 0)
		return -1;

	/* If our caller ignored it, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid == 0)
		become_sessiond((const char *[]){ path, "--root", root, "--as-before", mode, NULL },
				output, errors);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_sys(err, "cannot run %s", path);
	return status == 0 ? 0 : explain_failure(errors, status, err);
}

int local_manager_start(const char *root, struct error *err)
{
	AUTO_CLOSE int output = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (run_sessiond(root, "--daemon", output, err) < 0)
		return error_prefix(err, "cannot start the manager");
	return 0;
}

json_t *local_manager_doctor(const char *root, struct error *err)
{
	AUTO_CLOSE int output = memfd_create("sessiond-output", MFD_CLOEXEC);
	int outcome = run_sessiond(root, "--doctor", output, err);
	AUTO_FREE char *text = read_back(output);

	/* A report is good whatever the exit status, which a failed check may set. */
	if (text && *text)
		return json_parse_object(text, strlen(text), err);
	if (outcome == 0)
		error_set(err, ERROR_INTERNAL, "sessiond --doctor printed nothing");
	return NULL;
}

static bool is_socket(int dir_fd, const char *name)
{
	struct stat status;

	return fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISSOCK(status.st_mode);
}

bool local_manager_left_remains(const char *root)
{
	AUTO_CLOSE int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_DIR DIR *run = file_list_at(root_fd, "run");

	for (struct dirent *entry; run && (entry = file_next_entry(run));)
		if (is_socket(dirfd(run), entry->d_name))
			return true;
	return is_socket(root_fd, TRANSPORT_SOCKET);
}
