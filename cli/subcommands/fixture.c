/*
 * fixture start and fixture stop. The keeper is a process that waits for a fixture's owner to end,
 * and then ends the fixture. It holds a pidfd, which unlike a pipe no child of the owner keeps
 * open. It is in nobody's process group or tree, so what kills a test run spares it. It makes the
 * folder and the manager itself, so that neither exists without it.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "cli/client/transport.h"
#include "cli/client/variable.h"
#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/local_manager.h"
#include "cli/records.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"

/* /tmp is often a tmpfs, on which a state directory cannot be. */
#define DEFAULT_PARENT "/var/tmp"
#define FOLDER_SIZE 1024
#define REPORT_FD 3
#define OWNER_FD 4

struct report {
	char folder[FOLDER_SIZE];
	bool is_private, failed;
	struct error err;
};

static bool manager_answers(const char *root)
{
	CLEANUP(transport_close) struct transport transport;
	struct error ignored;

	return transport_open(&transport, root, &ignored) == 0;
}

static int destroy_sessions(const struct client *client, const char *id, struct error *err)
{
	char label[sizeof(FIXTURE_LABEL) + NAME_MAX + 1];
	struct url url;
	json_t *session;
	int outcome = 0;
	size_t i;

	snprintf(label, sizeof(label), FIXTURE_LABEL "=%s", id);
	url_add_query(url_init(&url, "/v1/sessions", NULL), "label", label);

	AUTO_JSON json_t *sessions = client_list(client, &url, err);
	json_array_foreach(sessions, i, session) {
		url_init(&url, "/v1/sessions/*", json_text(session, "id", ""));

		AUTO_JSON json_t *ended = client_call(client, "DELETE", &url, NULL, err);
		if (!ended)
			outcome = -1;
	}
	return sessions ? outcome : -1;
}

static int end_sessions(const struct invocation *call, const char *folder, struct error *err)
{
	char path[PATH_MAX], root[PATH_MAX];
	struct client local = { .root = root };

	snprintf(path, sizeof(path), "%s/" FIXTURE_ROOT, folder);
	if (call->client.remote)
		return destroy_sessions(&call->client, fixture_id(folder), err);
	if (!realpath(path, root))
		return errno == ENOENT ? 0 : error_sys(err, "cannot find %s", path);
	if (strcmp(root, path) == 0) {
		AUTO_JSON json_t *stopped = local_manager_stop(root, err);

		return stopped ? 0 : -1;
	}

	/* A shared manager that crashed has left the sessions running. */
	if (!fixture_owns_root(root) && local_manager_left_remains(root))
		local.start_manager = local_manager_start;
	if (destroy_sessions(&local, fixture_id(folder), err) == 0)
		return 0;
	return fixture_owns_root(root) || transport_is_absent(err) ? 0 : -1;
}

#define REMOVE(folder) "/bin/rm", "-rf", "--one-file-system", "--", folder, NULL

/*
 * rm copes with an image's tree, however deep. An ordinary user's images may hold read-only folders
 * and files of subordinate ids, which only the root of a user namespace can remove.
 */
static int remove_folder(const char *folder, struct error *err)
{
	const char *const *const ways[] = {
		(const char *[]){ REMOVE(folder) },
		(const char *[]){ "/usr/bin/unshare", "-r", "--map-auto", REMOVE(folder) },
		(const char *[]){ "/usr/bin/unshare", "-r", REMOVE(folder) },
	};
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	dup2(null, STDERR_FILENO);
	for (size_t i = 0; i < COUNT_OF(ways) && access(folder, F_OK) == 0; i++) {
		AUTO_CLOSE int child = process_spawn(ways[i], NULL, 0, err);

		if (child >= 0)
			process_reap(child);
	}
	dup2(errors, STDERR_FILENO);
	if (access(folder, F_OK) == 0)
		return error_set(err, ERROR_INTERNAL, "cannot remove all of %s", folder);
	return 0;
}

/* The keeper and `fixture stop` may both come here. The later one finds nothing to do. */
static int end_fixture(const struct invocation *call, const char *folder, struct error *err)
{
	AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
		return errno == ENOENT ? 0 : error_sys(err, "cannot lock %s", folder);
	if (access(folder, F_OK) < 0)
		return 0;

	AUTO_CLOSE int fifo = openat(fd, FIXTURE_OPEN, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fifo >= 0 && (write(fifo, "", 1) < 0 || unlinkat(fd, FIXTURE_OPEN, 0) < 0))
		return error_sys(err, "cannot close %s", folder);
	return end_sessions(call, folder, err) < 0 ? -1 : remove_folder(folder, err);
}

static int make_folder(char folder[FOLDER_SIZE], struct error *err)
{
	const char *named = variable_get("SESSIONCTL_FIXTURE_PARENT") ?: DEFAULT_PARENT;
	AUTO_FREE char *parent = realpath(named, NULL);
	char path[FOLDER_SIZE];
	unsigned long long id;

	if (!parent || getrandom(&id, sizeof(id), 0) != sizeof(id))
		return error_sys(err, "cannot make a fixture in %s", named);
	if (snprintf(path, sizeof(path), "%s/" FIXTURE_PREFIX "%016llx", parent[1] ? parent : "",
		     id) >= (int)sizeof(path))
		return error_set(err, ERROR_INVALID, "SESSIONCTL_FIXTURE_PARENT is too long");
	if (mkdir(path, 0700) < 0)
		return error_sys(err, "cannot make a fixture in %s", named);
	memcpy(folder, path, strlen(path) + 1);
	return 0;
}

static bool needs_private_manager(const struct invocation *call)
{
	bool is_chosen = call->root || variable_get("SESSIONCTL_ROOT") || fixture_current(call);

	return json_object_get(call->body, "private") ||
	       (!is_chosen && !manager_answers(call->client.root));
}

static int find_manager(const struct invocation *call, struct report *report)
{
	char path[PATH_MAX];
	struct url url;

	snprintf(path, sizeof(path), "%s/" FIXTURE_ROOT, report->folder);
	report->is_private = !call->client.remote && needs_private_manager(call);
	if (report->is_private)
		return local_manager_start(path, &report->err);

	/* This starts a shared manager, and shows a bad token now. */
	url_add_query(url_init(&url, "/v1/sessions", NULL), "limit", "1");

	AUTO_JSON json_t *page = client_call(&call->client, "GET", &url, NULL, &report->err);
	if (!page)
		return -1;
	if (!call->client.remote && symlink(call->client.root, path) < 0)
		return error_sys(&report->err, "cannot make %s", path);
	return 0;
}

/* Returns the FIFO. */
static int open_fixture(const struct invocation *call, struct report *report)
{
	char path[PATH_MAX];

	if (make_folder(report->folder, &report->err) < 0 || find_manager(call, report) < 0)
		return -1;
	snprintf(path, sizeof(path), "%s/" FIXTURE_OPEN, report->folder);

	int fifo = mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);
	return fifo < 0 ? error_sys(&report->err, "cannot make %s", path) : fifo;
}

static int catch_signals(void)
{
	sigset_t signals;

	process_reset_signals();
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static _Noreturn void keep(const struct invocation *call, int report_fd, int owner)
{
	int null = open("/dev/null", O_RDWR);
	const int fds[] = { null, null, null, [REPORT_FD] = report_fd, [OWNER_FD] = owner };
	struct report report = { 0 };

	/* A test runner waits for whoever holds its pipes. */
	if (process_arrange_fds(0, fds, COUNT_OF(fds)) < 0)
		_exit(STATUS_FAILED);

	int signals = catch_signals();
	int fifo = open_fixture(call, &report);
	struct pollfd watch[] = { { OWNER_FD, POLLIN, 0 },
				  { fifo, POLLIN, 0 },
				  { signals, POLLIN, 0 } };
	struct error ignored;

	report.failed = fifo < 0;
	if (report.failed && *report.folder) {
		end_sessions(call, report.folder, &ignored);
		remove_folder(report.folder, &ignored);
	}

	bool is_known = file_write_all(REPORT_FD, &report, sizeof(report)) == 0;
	close(REPORT_FD);
	if (report.failed)
		_exit(STATUS_FAILED);
	if (is_known && chdir("/") == 0)
		TEMP_FAILURE_RETRY(poll(watch, COUNT_OF(watch), -1));
	_exit(end_fixture(call, report.folder, &ignored) < 0 ? STATUS_FAILED : STATUS_OK);
}

static int open_owner(const char *text, struct error *err)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (*end || pid < 1 || pid > INT_MAX) {
		error_set(err, ERROR_INVALID, "\"%s\" is not a process id", text);
		return error_remedy(err, "in a shell, write $$");
	}

	int owner = syscall(SYS_pidfd_open, (pid_t)pid, 0);
	return owner < 0 ? error_sys(err, "cannot watch process %ld", pid) : owner;
}

static int start_keeper(const struct invocation *call, struct report *report, struct error *err)
{
	AUTO_CLOSE int owner = open_owner(call->operands[0], err);
	int ends[2];

	if (owner < 0)
		return -1;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot start the fixture's keeper");

	AUTO_CLOSE int reports = ends[0];
	pid_t keeper = fork();
	if (keeper == 0) {
		setsid();
		keep(call, ends[1], owner);
	}
	close(ends[1]);
	_Static_assert(sizeof(*report) <= PIPE_BUF, "a report comes in one piece");
	if (TEMP_FAILURE_RETRY(read(reports, report, sizeof(*report))) != sizeof(*report))
		return error_set(err, ERROR_INTERNAL, "cannot start the fixture's keeper");
	*err = report->err;
	return report->failed ? -1 : 0;
}

static int command_fixture_start(struct invocation *call, struct error *err)
{
	struct report report = { 0 };

	if (json_object_get(call->body, "private") && call->client.remote)
		return error_set(err, ERROR_INVALID,
				 "--private and SESSIONCTL_HOST name different managers");
	if (start_keeper(call, &report, err) < 0)
		return -1;

	json_t *record = json_pack("{ss ss sb}", "folder", report.folder, "id",
				   fixture_id(report.folder), "private", report.is_private);
	return records_print(call, json_built(record, err), "folder");
}

static int command_fixture_stop(struct invocation *call, struct error *err)
{
	const char *folder = call->operands[0];

	if (fixture_id(folder) && access(folder, F_OK) < 0 && errno == ENOENT)
		return STATUS_OK;
	return fixture_check_open(folder, err) < 0 ? -1 : end_fixture(call, folder, err);
}

const struct command commands_fixture[] = {
	{
		.name = "fixture start",
		.operands = { "PID", 1, 1 },
		.option_sets = SET_JSON | SET_FIXTURE,
		.run = command_fixture_start,
		.summary = "Open a fixture, whose sessions end when process PID does",
		.examples = "export SESSIONCTL_FIXTURE=$(sessionctl fixture start $$)",
	},
	{
		.name = "fixture stop",
		.operands = { "FIXTURE", 1, 1 },
		.run = command_fixture_stop,
		.summary = "End a fixture's sessions now, and its manager if that is private",
		.examples = "sessionctl fixture stop $SESSIONCTL_FIXTURE",
	},
	{ 0 },
};
