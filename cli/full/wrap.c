/* wrap: `run`, on a view of the host's files, with srt's settings. See docs/wrap.md. */
#include "cli/full/parts.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cli/arguments.h"
#include "cli/exec_result.h"
#include "cli/full/wrap_companions.h"
#include "cli/full/wrap_settings.h"
#include "cli/manager_choice.h"
#include "cli/terminal.h"

/* A name that ends in "_" stands for all that start so. */
static const char *const inherited[] = { "PATH", "USER",      "LOGNAME",  "SHELL",
					 "TERM", "COLORTERM", "NO_COLOR", "TZ",
					 "LANG", "LANGUAGE",  "LC_" };

static bool is_inherited(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(inherited); i++) {
		size_t known = strlen(inherited[i]);

		if (strncmp(name, inherited[i], known) == 0 &&
		    (length == known || inherited[i][known - 1] == '_'))
			return true;
	}
	return false;
}

static int add_variables(struct invocation *call, const char *home, struct error *err)
{
	AUTO_JSON json_t *variables =
		json_pack("{ss ss ss}", "HOME", home, "TMPDIR", "/tmp", "SANDBOX_RUNTIME", "1");

	for (char **entry = environ; *entry; entry++) {
		size_t length = strcspn(*entry, "=");

		if ((*entry)[length] && is_inherited(*entry, length) &&
		    json_object_setn_new(variables, *entry, length,
					 json_string(*entry + length + 1)) < 0)
			return error_set(err, ERROR_INVALID, "%.*s is not UTF-8", (int)length,
					 *entry);
	}
	if (json_object_update(variables, call->env) < 0 ||
	    json_object_set(call->session, "env", variables) < 0)
		return error_sys(err, "cannot hold the variables");
	return 0;
}

static const char *find_home(struct error *err)
{
	const char *home = getenv("HOME");
	const struct passwd *user = home && *home ? NULL : getpwuid(getuid());

	if (user)
		home = user->pw_dir;
	if (home && *home == '/')
		return home;
	error_set(err, ERROR_INVALID, "HOME is not an absolute path");
	return NULL;
}

static int describe_session(struct invocation *call, struct wrap_hosts *hosts, struct error *err)
{
	const char *home = find_home(err);
	AUTO_FREE char *cwd = home ? getcwd(NULL, 0) : NULL;
	mode_t mask = umask(0);

	umask(mask);
	if (!cwd)
		return home ? error_sys(err, "cannot find the current folder") : -1;

	AUTO_JSON json_t *settings = wrap_settings_load(call->settings, home, cwd, err);
	if (!settings)
		return -1;
	if (json_object_update_new(json_object_get(settings, "host_view"),
				   json_pack("{ss ss sI sI si}", "cwd", cwd, "home", home, "uid",
					     (json_int_t)geteuid(), "gid", (json_int_t)getegid(),
					     "umask", (int)mask)) < 0)
		return error_set(err, ERROR_INVALID, "HOME or the current folder is not UTF-8");

	json_t *network = json_object_get(settings, "network");
	*hosts = (struct wrap_hosts){
		json_incref(json_object_get(json_object_get(call->session, "network"), "allow")),
		json_incref(json_object_get(network, "deny")),
		json_incref(json_object_get(settings, "reasons")),
	};
	json_object_del(settings, "reasons");
	if ((hosts->added &&
	     json_array_extend(json_object_get(network, "allow"), hosts->added) < 0) ||
	    json_object_update(call->session, settings) < 0)
		return error_sys(err, "cannot hold the settings");
	return add_variables(call, home, err);
}

static int describe_command(struct invocation *call, struct error *err)
{
	char bash[] = "/bin/bash", sh[] = "/bin/sh", flag[] = "-c";
	char *by_shell[] = { access(bash, X_OK) == 0 ? bash : sh, flag, (char *)call->shell_command,
			     NULL };

	call->terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) &&
			 tcgetpgrp(STDIN_FILENO) == getpgrp();
	if (call->terminal)
		json_object_set_new(call->exec, "terminal", terminal_describe());
	return arguments_store(call->exec, call->shell_command ? by_shell : call->operands, err);
}

static int find_control(const char *text, int *fd, struct error *err)
{
	char *end;
	long number = strtol(text, &end, 10);
	int flags =
		*end || number <= STDERR_FILENO || number > INT_MAX ? -1 : fcntl(number, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY)
		return error_set(err, ERROR_INVALID,
				 "--control-fd: %s is not a descriptor above 2, open for reading",
				 text);
	*fd = number;
	return fcntl(*fd, F_SETFL, flags & ~O_NONBLOCK) < 0 ? error_sys(err, "--control-fd") : 0;
}

/* Returns the first frame's document, and leaves the frame in the stream. */
static json_t *peek_start(struct exec_stream *stream, struct error *err)
{
	struct exec_frame frame;
	int found;

	while ((found = exec_stream_peek(stream, &frame, err)) == 0) {
		poll(&(struct pollfd){ exec_stream_fd(stream), POLLIN, 0 }, 1, -1);
		if (exec_stream_receive(stream, err) < 0)
			return NULL;
	}
	return found < 0 ? NULL : json_parse_object(frame.data, frame.length, err);
}

struct companions {
	pid_t reporter, controller;
};

static int start_companions(struct companions *companions, const struct invocation *call,
			    const struct wrap_hosts *hosts, struct exec_stream *stream,
			    int control_fd, struct error *err)
{
	AUTO_JSON json_t *start = peek_start(stream, err);
	const struct wrap_session session = { &call->client, json_text(start, "session", NULL),
					      hosts };

	if (!session.id)
		return start ? 0 : -1;
	if (call->debug && (companions->reporter = wrap_companions_report(&session, err)) < 0)
		return -1;
	if (control_fd >= 0 &&
	    (companions->controller = wrap_companions_control(&session, control_fd, err)) < 0)
		return -1;
	return 0;
}

static void end_companions(struct companions *companions)
{
	if (companions->controller > 0 && kill(companions->controller, SIGKILL) == 0)
		waitpid(companions->controller, NULL, 0);
	if (companions->reporter > 0)
		waitpid(companions->reporter, NULL, 0);
}

static void explain_refusals(json_t *result, const void *hosts)
{
	json_t *refusal;
	size_t i;

	json_array_foreach(json_object_get(result, "refused"), i, refusal)
		wrap_hosts_explain(hosts, refusal);
}

static int run(const struct invocation *call, const struct wrap_hosts *hosts, int control_fd,
	       struct error *err)
{
	AUTO_JSON json_t *body = json_pack("{sOsO}", "session", call->session, "exec", call->exec);
	const struct attach_settings settings = { .terminal = call->terminal,
						  .quiet = call->quiet,
						  .reword = explain_refusals,
						  .context = hosts };
	struct url url;

	/* The stream is released first, which ends the session and so the reporter. */
	CLEANUP(end_companions) struct companions companions = { 0 };
	AUTO_EXEC_STREAM struct exec_stream *stream =
		exec_stream_open(&call->client, url_init(&url, "/v1/run", NULL), body, err);

	if (!stream || ((call->debug || control_fd >= 0) &&
			start_companions(&companions, call, hosts, stream, control_fd, err) < 0))
		return -1;
	return exec_result_follow(stream, &settings, err);
}

int wrap_run(struct invocation *call, struct error *err)
{
	CLEANUP(wrap_hosts_clear) struct wrap_hosts hosts = { 0 };
	int control_fd = -1;

	if (manager_choice_is_remote()) {
		error_set(err, ERROR_INVALID, "wrap needs a manager on this machine");
		return error_remedy(err, "unset SESSIONCTL_HOST");
	}
	if ((call->control_fd && find_control(call->control_fd, &control_fd, err) < 0) ||
	    describe_session(call, &hosts, err) < 0 || describe_command(call, err) < 0)
		return -1;
	return run(call, &hosts, control_fd, err);
}
