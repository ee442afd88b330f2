#include "runtime/init/command.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"
#include "runtime/init/account.h"
#include "runtime/init/builtin.h"
#include "runtime/init/guard_supervisor.h"
#include "runtime/init/home_path.h"
#include "runtime/init/last_exec.h"

#define DEFAULT_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

int command_describe_failure(struct exec_failure *failure, int status, const struct error *err)
{
	*failure = (struct exec_failure){ .status = status, .errnum = err->errnum };
	text_copy(failure->message, sizeof(failure->message), err->message);
	text_copy(failure->remedy, sizeof(failure->remedy), err->remedy);
	return -1;
}

static int set_variables(const struct command_spec *spec, struct account *account,
			 struct error *err)
{
	int failed = clearenv();

	for (size_t i = 0; i < spec->variable_count; i++)
		failed |= putenv(spec->variables[i]);
	if (!getenv("HOME") && !spec->guarded)
		account_provide_home(account);
	failed |= setenv("HOME", account->home, false);
	failed |= setenv("PATH", DEFAULT_PATH, false);
	if (spec->terminal)
		failed |= setenv("TERM", "xterm", false);
	return failed ? error_sys(err, "cannot set the command's variables") : 0;
}

static bool needs_variables(const struct command_spec *spec)
{
	return !spec->builtin || spec->expands_home;
}

/* Once the variables are set. NULL if ~ is only a name. */
static const char *home_of(const struct command_spec *spec)
{
	return spec->expands_home ? getenv("HOME") : NULL;
}

static int prepare(const struct command_spec *spec, struct account *account,
		   const struct streams *streams, struct error *err)
{
	const char *directory = spec->directory ? spec->directory : COMMAND_DEFAULT_DIRECTORY;
	char room[PATH_MAX];

	/* Out of memory, the kernel then takes a command before init or a monitor. */
	if (file_write_at(AT_FDCWD, "/proc/self/oom_score_adj", "1000") < 0 || setsid() < 0)
		return error_sys(err, "cannot set up the command's process");

	/* Only init and the monitors run ahead of the rest. */
	if (getpriority(PRIO_PROCESS, 0) < 0 && setpriority(PRIO_PROCESS, 0, 0) < 0)
		return error_sys(err, "cannot set the command's priority");
	if (streams_attach(streams, err) < 0 ||
	    (needs_variables(spec) && set_variables(spec, account, err) < 0) ||
	    home_path_expand(&directory, home_of(spec), room, err) < 0 ||
	    account_become(account, err) < 0)
		return -1;
	if (chdir(COMMAND_DEFAULT_DIRECTORY) < 0 || chdir(directory) < 0) {
		error_sys(err, "cannot start in %s", directory);
		return error_remedy(err, "name a folder in the session that this user may enter");
	}
	return 0;
}

/* A view of the host has one user, who is already ours. */
static int prepare_guarded(const struct command_spec *spec, const struct streams *streams,
			   struct error *err)
{
	if (spec->user)
		return error_set(err, ERROR_INVALID, "a view of the host has no other user");
	if (setsid() < 0 ||
	    (getpriority(PRIO_PROCESS, 0) < 0 && setpriority(PRIO_PROCESS, 0, 0) < 0))
		return error_sys(err, "cannot set up the command's process");
	if (streams_attach(streams, err) < 0 ||
	    (needs_variables(spec) && set_variables(spec, &(struct account){ 0 }, err) < 0))
		return -1;
	if (spec->directory && chdir(spec->directory) < 0) {
		error_sys(err, "cannot start in %s", spec->directory);
		return error_remedy(err, "if the settings hide it, add it to allowRead");
	}
	return guard_supervisor_submit(err);
}

/* With no exec to do it for us. Becoming a user may have made the process dumpable again. */
static int cut_off_from_monitor(struct error *err)
{
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ||
	    prctl(PR_SET_NAME, "session-files", 0, 0, 0) < 0 ||
	    close_range(STDERR_FILENO + 1, ~0U, 0) < 0)
		return error_sys(err, "cannot set up the operation's process");
	return 0;
}

/* execvp() also says EACCES for a folder of PATH that it could not search. */
static bool is_on_path(const char *program)
{
	AUTO_FREE char *folders = strdup(getenv("PATH") ?: "");
	char path[PATH_MAX], *rest = folders;

	for (const char *folder; (folder = strsep(&rest, ":"));)
		if (snprintf(path, sizeof(path), "%s/%s", *folder ? folder : ".", program) <
			    PATH_MAX &&
		    access(path, F_OK) == 0)
			return true;
	return false;
}

static int explain_exec_failure(const char *program, struct error *err)
{
	int errnum = errno;

	if (errnum == EACCES && !strchr(program, '/') && !is_on_path(program))
		errnum = ENOENT;
	if (errnum != ENOENT && errnum != ENOTDIR) {
		errno = errnum;
		error_sys(err, "cannot run %s", program);
		return EXEC_STATUS_NOT_EXECUTABLE;
	}
	if (strchr(program, '/') && access(program, F_OK) == 0) {
		error_set(err, ERROR_INVALID,
			  "cannot run %s: its interpreter is not in the session", program);
		error_remedy(err, "check its #! line, and that it does not end in CRLF");
	} else {
		error_set(err, ERROR_INVALID, "%s: command not found", program);
		if (strchr(program, ' '))
			error_remedy(err, "give each argument by itself, or use sh -c");
	}
	return EXEC_STATUS_NOT_FOUND;
}

static _Noreturn void run(const struct command_spec *spec, struct account *account,
			  const struct streams *streams, int report_fd)
{
	struct exec_failure failure;
	struct error err;
	int status = EXEC_STATUS_OUR_FAILURE;
	bool prepared = (spec->guarded ? prepare_guarded(spec, streams, &err)
				       : prepare(spec, account, streams, &err)) == 0;

	if (prepared && spec->builtin) {
		if (cut_off_from_monitor(&err) == 0)
			builtin_run(spec->argv, home_of(spec));
	} else if (prepared) {
		/* Nobody would see the exit of a command whose monitor is gone. */
		prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
		process_reset_signals();
		if (spec->last)
			last_exec(spec->argv);
		else
			execvp(spec->argv[0], spec->argv);
		status = explain_exec_failure(spec->argv[0], &err);
	}
	command_describe_failure(&failure, status, &err);
	_exit(file_write_all(report_fd, &failure, sizeof(failure)) < 0 ? EXEC_STATUS_OUR_FAILURE
								       : status);
}

static int open_streams(const struct command_spec *spec, uid_t owner, struct streams *streams,
			struct error *err)
{
	if (spec->terminal)
		return streams_open_terminal(streams, spec->terminal_size, owner, err);
	return streams_open_pipes(streams, err);
}

/*
 * vfork() spares copying the monitor, which only waits meanwhile. A child that changes its ids
 * could make their shared memory dumpable, and the other kinds do more than run a program.
 */
static pid_t spawn(const struct command_spec *spec, struct account *account,
		   const struct streams *streams, int report_fd)
{
	bool plain = !spec->guarded && !spec->builtin && !spec->last && account->uid == 0 &&
		     account->gid == 0;

	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	pid_t pid = plain ? vfork() : fork();
	if (pid == 0)
		run(spec, account, streams, report_fd);
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	return pid;
}

pid_t command_start(const struct command_spec *spec, struct streams *streams,
		    struct exec_failure *failure)
{
	static const struct account_tables tables = { "/etc/passwd", "/etc/group" };
	struct account account;
	struct error err;
	int report[2];
	pid_t pid;

	account.uid = getuid();
	if ((spec->guarded ? guard_supervisor_prepare(&err)
			   : account_find(&tables, spec->user, &account, &err)) < 0 ||
	    open_streams(spec, account.uid, streams, &err) < 0)
		return command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);
	if (pipe2(report, O_CLOEXEC) < 0 || (pid = spawn(spec, &account, streams, report[1])) < 0) {
		error_sys(&err, "cannot start a process in the session");
		return command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);
	}

	streams_close_theirs(streams);
	close(report[1]);
	ssize_t reported = TEMP_FAILURE_RETRY(read(report[0], failure, sizeof(*failure)));
	close(report[0]);
	if (reported <= 0 && (!spec->guarded || guard_supervisor_start(&err) == 0))
		return pid;
	if (reported <= 0) {
		kill(pid, SIGKILL);
		command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);
	}
	waitpid(pid, NULL, 0);
	return -1;
}
