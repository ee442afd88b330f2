#include "runtime/api/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/base/clock.h"
#include "runtime/base/file.h"
#include "runtime/base/unix_socket.h"

#define PATIENCE_S 60
#define RETRY_MS 2

struct report {
	int failed;
	struct error err;
};

int daemon_fork(int *report_fd, struct error *err)
{
	struct report report;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot go into the background");

	AUTO_CLOSE int reader = ends[0], writer = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_sys(err, "cannot go into the background");
	if (pid == 0) {
		setsid();
		*report_fd = take_fd(&writer);
		return 1;
	}
	close_fd(&writer);
	if (read(reader, &report, sizeof(report)) != sizeof(report)) {
		error_set(err, ERROR_INTERNAL, "the manager died as it started");
		return error_remedy(err,
				    "see " STATE_LOG
				    " in the state directory, and check that its disk has room");
	}
	*err = report.err;
	return report.failed ? -1 : 0;
}

void daemon_report(int *report_fd, const struct error *failure)
{
	struct report report = { .failed = failure != NULL };

	if (failure)
		report.err = *failure;

	/* The caller may have been killed. The manager serves whoever comes next. */
	if (file_write_all(*report_fd, &report, sizeof(report)) < 0)
		errno = 0;
	close_fd(report_fd);
}

/* `*told` is the last manager that was told. */
static int tell_to_stop(int connection, pid_t *told, struct error *err)
{
	struct ucred peer = { 0 };

	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (peer.pid <= 0) {
		error_set(err, ERROR_CONFLICT, "the running manager is in another pid namespace");
		return error_remedy(err, "stop it from there");
	}
	if (peer.pid != *told && kill(peer.pid, SIGTERM) < 0 && errno != ESRCH)
		return error_sys(err, "cannot stop the running manager, process %d", peer.pid);
	*told = peer.pid;
	return 0;
}

int daemon_take_charge(const struct state_directory *state, bool replace, struct error *err)
{
	pid_t told = 0;
	int64_t deadline = clock_monotonic_ms() + (int64_t)PATIENCE_S * 1000;

	do {
		int locked = state_directory_lock(state, err);
		if (locked != 0)
			return locked;

		AUTO_CLOSE int fd =
			unix_socket_connect(state->fd, STATE_SOCKET, SOCK_STREAM | SOCK_NONBLOCK);
		if (fd >= 0 && !replace)
			return 0;
		if (fd >= 0 && tell_to_stop(fd, &told, err) < 0)
			return -1;
		poll(NULL, 0, RETRY_MS);
	} while (clock_monotonic_ms() < deadline);
	error_set(err, ERROR_UNAVAILABLE, "another manager has held %s for %d s without answering",
		  state->path, PATIENCE_S);
	return error_remedy(err, "end the process named in " STATE_PID_FILE " there");
}

int daemon_announce(struct error *err)
{
	static const char ready[] = "READY=1";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");

	if (!path || !*path)
		return 0;

	size_t length = strlen(path);
	if (length >= sizeof(address.sun_path))
		return error_set(err, ERROR_INVALID,
				 "NOTIFY_SOCKET is too long for a socket's path");
	memcpy(address.sun_path, path, length + 1);
	if (*path == '@')
		address.sun_path[0] = '\0';

	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, ready, strlen(ready), 0, (struct sockaddr *)&address,
			     offsetof(struct sockaddr_un, sun_path) + length) < 0)
		return error_sys(err, "cannot report to NOTIFY_SOCKET, %s", path);
	return 0;
}

int daemon_redirect(const struct state_directory *state, struct error *err)
{
	AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO_CLOSE int log_fd = openat(
		state->fd, STATE_LOG, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (null_fd < 0 || log_fd < 0 || dup2(null_fd, STDIN_FILENO) < 0 ||
	    dup2(null_fd, STDOUT_FILENO) < 0 || dup2(log_fd, STDERR_FILENO) < 0)
		return error_sys(err, "cannot open %s/" STATE_LOG, state->path);
	return 0;
}
