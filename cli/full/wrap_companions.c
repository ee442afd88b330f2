#include "cli/full/wrap_companions.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "cli/client/event_stream.h"
#include "cli/print.h"
#include "runtime/policy/srt_settings.h"

/* It keeps only standard error and `fd`, and is deaf to the terminal's signals. */
static pid_t start(int fd, struct error *err)
{
	pid_t parent = getpid(), pid = fork();

	if (pid != 0)
		return pid < 0 ? error_sys(err, "cannot start a process") : pid;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || getppid() != parent || setsid() < 0 ||
	    dup2(fd, STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ||
	    close_range(STDERR_FILENO + 1, ~0U, 0) < 0)
		_exit(EXIT_FAILURE);
	return 0;
}

static int report_event(json_t *event, void *hosts, struct error *err)
{
	static const char *const verbs[][2] = { { "net.allowed", "connected to" },
						{ "net.refused", "refused" },
						{ "net.failed", "could not reach" } };

	wrap_hosts_explain(hosts, event);

	const char *type = json_text(event, "type", ""), *reason = json_text(event, "reason", "");
	for (size_t i = 0; i < COUNT_OF(verbs); i++)
		if (strcmp(type, verbs[i][0]) == 0)
			print_note(
				"debug: %s %s:%lld%s%s", verbs[i][1], json_text(event, "host", "?"),
				(long long)json_whole(event, "port"), *reason ? ": " : "", reason);
	if (strcmp(type, "net.omitted") == 0)
		print_note("debug: too many connections to show them all");
	return 0;
}

pid_t wrap_companions_report(const struct wrap_session *session, struct error *err)
{
	pid_t pid = start(STDIN_FILENO, err);
	struct url url;

	if (pid != 0)
		return pid;
	print_note("debug: session %s", session->id);
	url_init(&url, "/v1/sessions/*/events", session->id);
	if (event_stream_follow(session->client, &url, report_event, (void *)session->hosts, err) <
	    0)
		print_failure(err);
	_exit(EXIT_SUCCESS);
}

static int apply(const struct wrap_session *session, const json_t *network, struct error *err)
{
	AUTO_JSON json_t *body = wrap_hosts_replacement(session->hosts, network, err);
	struct url url;

	url_init(&url, "/v1/sessions/*/hosts", session->id);

	AUTO_JSON json_t *reply =
		body ? client_call(session->client, "PUT", &url, body, err) : NULL;
	return reply ? 0 : error_prefix(err, "--control-fd");
}

static int follow_control(const struct wrap_session *session, struct error *err)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	for (ssize_t length; (length = getline(&line, &size, stdin)) > 0;) {
		if (!line[strspn(line, " \t\r\n")])
			continue;

		AUTO_JSON json_t *settings = srt_settings_read("--control-fd", line, length, err);
		if (!settings) {
			print_note("%s; the earlier settings stay in force", err->message);
			continue;
		}
		if (apply(session, json_object_get(settings, "network"), err) < 0)
			return -1;
	}
	return ferror(stdin) ? error_sys(err, "cannot read --control-fd") : 0;
}

pid_t wrap_companions_control(const struct wrap_session *session, int fd, struct error *err)
{
	pid_t pid = start(fd, err);
	struct url url;

	if (pid != 0)
		return pid;
	if (follow_control(session, err) < 0 && err->code != ERROR_SESSION_ENDED) {
		print_failure(err);
		url_init(&url, "/v1/sessions/*", session->id);
		json_decref(client_call(session->client, "DELETE", &url, NULL, err));
	}
	_exit(EXIT_SUCCESS);
}
