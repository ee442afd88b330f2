/*
 * While the command runs, the monitor never waits on any one descriptor. It holds at most one
 * chunk of output, so a slow reader slows the command. It always has room for the manager's
 * window of input, so a signal is never stuck behind input that the command does not read.
 *
 * When the command exits, the monitor sends what it had written and then its status, without
 * waiting for children that still hold the pipes. It stays to discard their output, so that they
 * do not die of SIGPIPE.
 */
#include "runtime/init/monitor.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "runtime/base/message.h"
#include "runtime/init/builtin.h"
#include "runtime/init/command.h"
#include "runtime/init/descendants.h"
#include "runtime/init/guard_supervisor.h"

#define SHORTAGE_WAIT_MS 10

struct monitor {
	int socket_fd;
	int children_fd;
	struct streams streams;
	pid_t pid; /* 0 once it has exited */
	bool builtin;
	struct exec_exit exit;

	size_t input_start, input_end;
	bool input_ended, mid_line;
	uint32_t consumed; /* not yet reported */

	enum exec_message output_type;
	size_t output_length;
	int next_stream;
};

static char input[EXEC_INPUT_WINDOW + EXEC_CHUNK_SIZE];
static char output[EXEC_CHUNK_SIZE];

/*
 * Returns false if the socket is full. With the manager gone, the message is dropped. A caller that
 * can wait for room waits for the kernel's memory too, or the last output would be lost unnoticed.
 */
static bool tell(int socket_fd, enum exec_message type, void *payload, size_t length, int flags)
{
	struct message message = {
		.version = INIT_PROTOCOL_VERSION, .type = type, .payload = payload, .length = length
	};

	while (message_send(socket_fd, &message, flags) < 0) {
		if (flags & MSG_DONTWAIT || (errno != ENOBUFS && errno != ENOMEM))
			return errno == EPIPE || errno == ECONNRESET;
		poll(NULL, 0, SHORTAGE_WAIT_MS);
	}
	return true;
}

void monitor_report_failure(int socket_fd, struct exec_failure *failure)
{
	tell(socket_fd, EXEC_FAILED, failure, sizeof(*failure), MSG_DONTWAIT);
}

static void send_pending(struct monitor *monitor, int flags)
{
	if (monitor->consumed && tell(monitor->socket_fd, EXEC_CONSUMED, &monitor->consumed,
				      sizeof(monitor->consumed), flags))
		monitor->consumed = 0;
	if (monitor->output_length &&
	    tell(monitor->socket_fd, monitor->output_type, output, monitor->output_length, flags))
		monitor->output_length = 0;
}

static size_t read_output(struct monitor *monitor, int stream, size_t most)
{
	ssize_t n = read(monitor->streams.ours[stream], output, MIN(most, sizeof(output)));

	if (n == 0 || (n < 0 && errno != EAGAIN))
		close_fd(&monitor->streams.ours[stream]);
	monitor->output_type = stream == STDOUT_FILENO ? EXEC_STDOUT : EXEC_STDERR;
	monitor->output_length = MAX(n, 0);
	return monitor->output_length;
}

static void write_input(struct monitor *monitor)
{
	int *fd = &monitor->streams.ours[STDIN_FILENO];

	if (*fd >= 0 && monitor->input_start < monitor->input_end) {
		ssize_t n = write(*fd, input + monitor->input_start,
				  monitor->input_end - monitor->input_start);

		if (n < 0 && errno != EAGAIN)
			close_fd(fd);
		monitor->input_start += MAX(n, 0);
		monitor->consumed += MAX(n, 0);
	}
	if (*fd < 0 || !monitor->input_ended || monitor->input_start < monitor->input_end)
		return;
	if (monitor->builtin && monitor->pid)
		kill(monitor->pid, BUILTIN_SIGNAL_WHOLE);
	streams_end_input(&monitor->streams, monitor->mid_line);
}

static void note_exit(struct monitor *monitor, int status)
{
	monitor->pid = 0;
	monitor->exit.code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	monitor->exit.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

static void reap(struct monitor *monitor)
{
	struct signalfd_siginfo info;
	int status;

	if (read(monitor->children_fd, &info, sizeof(info)) < 0)
		return;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0;)
		if (pid == monitor->pid)
			note_exit(monitor, status);
}

static void obey(struct monitor *monitor, const struct message *message)
{
	uint32_t number;

	memcpy(&number, message->payload, sizeof(number));
	switch (message->type) {
	case EXEC_INPUT:
		monitor->input_end += message->length;
		monitor->mid_line = message->length && input[monitor->input_end - 1] != '\n';
		break;
	case EXEC_INPUT_END:
		monitor->input_ended = true;
		break;
	case EXEC_SIGNAL:
		kill(-monitor->pid, number);
		break;
	case EXEC_RESIZE:
		streams_resize(&monitor->streams, number);
		break;
	case EXEC_CLOSE_OUTPUT:
		/* Closing both of a terminal's descriptors hangs it up. */
		if (monitor->streams.terminal && number == STDOUT_FILENO)
			close_fd(&monitor->streams.ours[STDIN_FILENO]);
		close_fd(&monitor->streams.ours[number == STDOUT_FILENO ? 1 : 2]);
		break;
	}
}

/* Killed, a built-in could not take back what it had half made. Losing its pipes ends it. */
static int abandon_builtin(struct monitor *monitor)
{
	int status = SIGKILL;

	for (size_t i = 0; i < COUNT_OF(monitor->streams.ours); i++)
		close_fd(&monitor->streams.ours[i]);
	waitpid(monitor->pid, &status, 0);
	return status;
}

static void hear_manager(struct monitor *monitor)
{
	size_t waiting = monitor->input_end - monitor->input_start;

	if (!waiting || monitor->input_end > EXEC_INPUT_WINDOW) {
		memmove(input, input + monitor->input_start, waiting);
		monitor->input_start = 0;
		monitor->input_end = waiting;
	}

	struct message message = { .payload = input + monitor->input_end,
				   .length = EXEC_CHUNK_SIZE };
	if (waiting <= EXEC_INPUT_WINDOW && message_receive(monitor->socket_fd, &message, 0) > 0) {
		obey(monitor, &message);
	} else {
		monitor->exit.killed = true;
		note_exit(monitor, monitor->builtin ? abandon_builtin(monitor)
						    : descendants_kill(monitor->pid));
	}
}

static void relay(struct monitor *monitor)
{
	const int *ours = monitor->streams.ours;
	bool has_input = monitor->input_start < monitor->input_end;
	bool full = monitor->output_length > 0;
	struct pollfd watched[] = {
		{ has_input ? ours[STDIN_FILENO] : -1, POLLOUT, 0 },
		{ full ? -1 : ours[STDOUT_FILENO], POLLIN, 0 },
		{ full ? -1 : ours[STDERR_FILENO], POLLIN, 0 },
		{ monitor->socket_fd, POLLIN | (full || monitor->consumed ? POLLOUT : 0), 0 },
		{ monitor->children_fd, POLLIN, 0 },
	};

	if (poll(watched, COUNT_OF(watched), -1) < 0)
		return;

	/* A terminal that nobody holds takes no input, and would wake us for ever. */
	if (watched[STDIN_FILENO].revents & POLLHUP)
		close_fd(&monitor->streams.ours[STDIN_FILENO]);

	/* The two outputs take turns. */
	int stream = watched[monitor->next_stream].revents ? monitor->next_stream
							   : 3 - monitor->next_stream;
	if (watched[stream].revents) {
		read_output(monitor, stream, SIZE_MAX);
		monitor->next_stream = 3 - stream;
	}
	if (watched[4].revents)
		reap(monitor);
	if (monitor->pid && watched[3].revents & ~POLLOUT)
		hear_manager(monitor);
	write_input(monitor);
	send_pending(monitor, MSG_DONTWAIT);
}

static bool scratch_is_full(void)
{
	struct statvfs scratch;

	/* /dev is on the scratch filesystem, and no host mount can cover it. */
	return statvfs("/dev", &scratch) == 0 && (scratch.f_bavail == 0 || scratch.f_favail == 0);
}

static void report_exit(struct monitor *monitor)
{
	size_t backlog[] = { 0, streams_backlog(&monitor->streams, STDOUT_FILENO),
			     streams_backlog(&monitor->streams, STDERR_FILENO) };

	monitor->exit.scratch_full = scratch_is_full();
	send_pending(monitor, 0);
	for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
		while (backlog[stream] && read_output(monitor, stream, backlog[stream])) {
			backlog[stream] -= monitor->output_length;
			send_pending(monitor, 0);
		}
	}
	tell(monitor->socket_fd, EXEC_EXITED, &monitor->exit, sizeof(monitor->exit), 0);
	close_fd(&monitor->socket_fd);
	close_fd(&monitor->streams.ours[STDIN_FILENO]);
}

static void discard_remaining_output(struct monitor *monitor)
{
	const int *ours = monitor->streams.ours;

	while (ours[STDOUT_FILENO] >= 0 || ours[STDERR_FILENO] >= 0) {
		struct pollfd watched[] = { { monitor->children_fd, POLLIN, 0 },
					    { ours[STDOUT_FILENO], POLLIN, 0 },
					    { ours[STDERR_FILENO], POLLIN, 0 } };

		poll(watched, COUNT_OF(watched), -1);
		if (watched[0].revents)
			reap(monitor);
		for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
			if (watched[stream].revents)
				read_output(monitor, stream, SIZE_MAX);
	}
}

static int start(struct monitor *monitor, int spec_fd, struct exec_failure *failure)
{
	CLEANUP(command_spec_release) struct command_spec spec = { 0 };
	struct error err;
	sigset_t children;

	if (command_spec_read(&spec, INIT_FD_VARIABLES, spec_fd, &err) < 0)
		return command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);

	/* Nothing of init's may be open in a process that a command is forked from. */
	if (close_range(STDERR_FILENO + 1, monitor->socket_fd - 1, 0) < 0 ||
	    close_range(monitor->socket_fd + 1, ~0U, 0) < 0) {
		error_sys(&err, "cannot close init's descriptors");
		return command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);
	}

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	monitor->children_fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	if (monitor->children_fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0) {
		error_sys(&err, "cannot watch the command");
		return command_describe_failure(failure, EXEC_STATUS_OUR_FAILURE, &err);
	}
	monitor->builtin = spec.builtin;
	monitor->pid = command_start(&spec, &monitor->streams, failure);
	return monitor->pid < 0 ? -1 : 0;
}

void monitor_run(int socket_fd, int spec_fd)
{
	struct monitor monitor = { .socket_fd = socket_fd, .next_stream = STDOUT_FILENO };
	struct exec_failure failure;

	prctl(PR_SET_NAME, "session-monitor", 0, 0, 0);
	if (start(&monitor, spec_fd, &failure) < 0) {
		monitor_report_failure(socket_fd, &failure);
		_exit(EXIT_FAILURE);
	}
	tell(socket_fd, EXEC_STARTED, NULL, 0, 0);
	while (monitor.pid)
		relay(&monitor);
	report_exit(&monitor);
	discard_remaining_output(&monitor);
	guard_supervisor_wait();
	_exit(EXIT_SUCCESS);
}
