#include "cli/fixture_keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "cli/client/transport.h"
#include "cli/client/variable.h"
#include "cli/commands.h"
#include "cli/fixture.h"
#include "cli/fixture_end.h"
#include "cli/local_manager.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"

/* /tmp is often a tmpfs, on which a state directory cannot be. */
#define DEFAULT_PARENT "/var/tmp"
#define REPORT_FD 3
#define OWNER_FD 4

static bool manager_answers(const char *root)
{
	CLEANUP(transport_close) struct transport transport;
	struct error ignored;

	return transport_open(&transport, root, &ignored) == 0;
}

static int make_folder(char folder[FIXTURE_FOLDER_SIZE], struct error *err)
{
	const char *named = variable_get("SESSIONCTL_FIXTURE_PARENT") ?: DEFAULT_PARENT;
	AUTO_FREE char *parent = realpath(named, NULL);
	char path[FIXTURE_FOLDER_SIZE];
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

static int find_manager(const struct invocation *call, struct fixture_report *report)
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
static int open_fixture(const struct invocation *call, struct fixture_report *report)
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
	struct fixture_report report = { 0 };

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
	if (report.failed && *report.folder)
		fixture_discard(call, report.folder);

	bool is_known = file_write_all(REPORT_FD, &report, sizeof(report)) == 0;
	close(REPORT_FD);
	if (report.failed)
		_exit(STATUS_FAILED);
	if (is_known && chdir("/") == 0)
		TEMP_FAILURE_RETRY(poll(watch, COUNT_OF(watch), -1));
	_exit(fixture_end(call, report.folder, &ignored) < 0 ? STATUS_FAILED : STATUS_OK);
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

int fixture_keeper_start(const struct invocation *call, struct fixture_report *report,
			 struct error *err)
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
