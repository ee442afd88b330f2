/*
 * One poll() loop, in which nothing blocks, so signals get through whatever else is stuck.
 *
 * Memory is bounded by back-pressure both ways. Input is read only while the stream's window has
 * room. Output is written straight from the stream's buffer, in the order that it came, and no more
 * is received while a write is waiting.
 *
 * That leaves the exit frame stuck behind output that nobody reads, where a local command would die
 * of a signal at once. So once a signal has asked the command to end, we receive ahead, and if the
 * exit frame shows that it was killed we leave without the rest of the output.
 *
 * Output also waits while the person is asked about a host; that alone makes calls that block.
 */
#include "cli/attach.h"

#include <poll.h>
#include <string.h>

#include "cli/asker.h"
#include "cli/print.h"
#include "cli/signal_relay.h"
#include "cli/stdio_port.h"
#include "cli/terminal.h"

#define INPUT_PIECE ((size_t)64 * 1024)
#define BUSY_WRITE ((size_t)32 * 1024)
#define LEAVE_KEY 0x1d /* Ctrl-] */

/* A shell sends no signal when it brings a running job to the foreground, so we have to look. */
#define FOREGROUND_CHECK_MS 100

enum watched {
	WATCH_STDIN,
	WATCH_STDOUT,
	WATCH_STDERR,
	WATCH_SIGNALS,
	WATCH_STREAM,
	WATCH_ASKER,
	WATCH_COUNT = WATCH_ASKER + ASKER_WATCH_COUNT,
};

struct attachment {
	struct exec_stream *stream;
	const struct attach_settings *settings;
	struct attach_outcome *outcome;
	struct signal_relay signals;
	struct asker *asker;        /* or NULL */
	struct stdio_port ports[3]; /* by descriptor, as is `closed` */
	bool closed[3];
	bool started;
	bool input_is_terminal;
	bool outputs_are_one;
	bool splices; /* standard output is a pipe of its own, and has been busy */
	bool pipe_is_full;
	int blocked_fd;    /* the output that we wait to write to, or 0 */
	struct error loss; /* why input or output was lost; its errnum is 0 if none was */
};

static int close_input(struct attachment *self, struct error *err)
{
	self->closed[STDIN_FILENO] = true;
	if (self->settings->visiting && (self->settings->no_stdin || self->settings->terminal))
		return 0;
	return exec_stream_send(self->stream, FRAME_STDIN_END, NULL, 0, err);
}

static int close_output(struct attachment *self, int fd, struct error *err)
{
	self->closed[fd] = true;
	if (self->settings->visiting) {
		self->outcome->left = true;
		return 0;
	}
	return exec_stream_send_number(self->stream, FRAME_CLOSE_OUTPUT, fd, err);
}

static int forward_input(struct attachment *self, struct error *err)
{
	size_t room = exec_stream_input_room(self->stream);
	char piece[INPUT_PIECE];
	ssize_t n = stdio_port_read(&self->ports[STDIN_FILENO], piece,
				    room < sizeof(piece) ? room : sizeof(piece));
	int cause = n < 0 ? errno : 0;

	if (n > 0 && self->settings->visiting && self->input_is_terminal) {
		const char *key = memchr(piece, LEAVE_KEY, n);

		self->outcome->left = key;
		if (key == piece)
			return 0;
		n = key ? key - piece : n;
	}
	if (n > 0)
		return exec_stream_send(self->stream, FRAME_STDIN, piece, n, err);
	if (cause == EAGAIN || cause == EINTR ||
	    (cause == EIO && terminal_is_in_background(STDIN_FILENO)))
		return 0;

	/* A failure must not pass for the end. What was never an input, such as nohup's, may. */
	if (cause && cause != EBADF && cause != EINVAL && cause != ENOTCONN &&
	    !self->input_is_terminal) {
		errno = cause;
		error_sys(&self->loss, "cannot read standard input");
	}
	return close_input(self, err);
}

static int forward_output(struct attachment *self, const struct exec_frame *frame,
			  struct error *err)
{
	int fd = frame->type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO;

	if (self->closed[fd] || frame->length == 0) {
		exec_stream_consume(self->stream, frame->length);
		return 0;
	}

	ssize_t n = stdio_port_write(&self->ports[fd], frame->data, frame->length);
	if (n > 0) {
		if (fd == STDERR_FILENO || self->outputs_are_one)
			self->outcome->mid_line = frame->data[n - 1] != '\n';
		self->splices |= fd == STDOUT_FILENO && (size_t)n >= BUSY_WRITE &&
				 !self->outputs_are_one && self->ports[fd].is_pipe;
		exec_stream_consume(self->stream, n);
		return 0;
	}
	if (n == 0 || errno == EAGAIN || errno == EINTR) {
		self->blocked_fd = fd;
		return 0;
	}
	if (errno != EPIPE && errno != ECONNRESET)
		error_sys(&self->loss, "cannot write the command's output");
	return close_output(self, fd, err);
}

static int take_document(struct attachment *self, const struct exec_frame *frame, struct error *err)
{
	AUTO_JSON json_t *document = json_parse_object(frame->data, frame->length, err);

	if (!document)
		return error_prefix(err, "the manager sent a broken frame");
	exec_stream_consume(self->stream, frame->length);
	if (frame->type == FRAME_ERROR)
		return json_to_error(document, err);
	if (frame->type == FRAME_EXIT) {
		self->outcome->result = take_ptr(&document);
		return 0;
	}
	self->started = true;
	if (self->settings->client && !self->asker)
		self->asker = asker_new(self->settings->client, json_text(document, "session", ""));
	if (!self->settings->quiet)
		print_warnings(json_object_get(document, "warnings"));

	/* The window may have changed since the request was made. */
	if (self->settings->terminal && signal_relay_resize(self->stream, err) < 0)
		return -1;
	return self->settings->no_stdin ? close_input(self, err) : 0;
}

/* Takes the terminal whenever it is ours to take. Returns false while it is another job's. */
static bool claim_input(struct attachment *self)
{
	if (!self->input_is_terminal || !self->started || self->closed[STDIN_FILENO])
		return true;
	if (terminal_is_in_background(STDIN_FILENO))
		return false;
	if (self->settings->terminal)
		terminal_make_raw(STDIN_FILENO);
	return true;
}

static int deliver_frames(struct attachment *self, struct error *err)
{
	self->blocked_fd = self->pipe_is_full ? STDOUT_FILENO : 0;
	self->pipe_is_full = false;
	while (!self->blocked_fd && !self->outcome->result) {
		struct exec_frame frame;
		int outcome = exec_stream_peek(self->stream, &frame, err);

		if (outcome <= 0)
			return outcome;
		if (frame.type == FRAME_STDOUT || frame.type == FRAME_STDERR) {
			if (asker_holds_output(self->asker))
				return 0;
			outcome = forward_output(self, &frame, err);
		} else {
			outcome = take_document(self, &frame, err);

			/* Before any output, so that what is typed at a prompt is never cooked. */
			if (frame.type == FRAME_STARTED)
				claim_input(self);
		}
		if (outcome < 0)
			return -1;
	}
	return 0;
}

static void leave_if_killed(struct attachment *self)
{
	struct exec_frame frame;
	struct error ignored;

	if (!self->blocked_fd || !self->signals.endings ||
	    !exec_stream_find_exit(self->stream, &frame))
		return;

	AUTO_JSON json_t *result = json_parse_object(frame.data, frame.length, &ignored);
	if (json_whole(result, "signal") > 0)
		self->outcome->result = take_ptr(&result);
}

/* A question must not keep us once the command has ended behind the output that it holds. */
static void stop_asking_if_ended(struct attachment *self)
{
	struct exec_frame frame;

	if (asker_holds_output(self->asker) && exec_stream_find_exit(self->stream, &frame))
		asker_free(&self->asker);
}

/* Ctrl-C at a question does to the command what it would have done without one. */
static int interrupt(struct attachment *self, struct error *err)
{
	if (self->settings->terminal && self->input_is_terminal && !self->closed[STDIN_FILENO])
		return exec_stream_send(self->stream, FRAME_STDIN, "\003", 1, err);
	return exec_stream_send_number(self->stream, FRAME_SIGNAL, SIGINT, err);
}

static int relay_signals(struct attachment *self, struct error *err)
{
	unsigned before = self->signals.endings;

	if (signal_relay_forward(&self->signals, self->stream, err) < 0)
		return -1;
	if (self->signals.endings != before)
		asker_dismiss(self->asker);
	return 0;
}

/* Returns poll()'s time-out. */
static int plan_wait(struct attachment *self, struct pollfd watch[WATCH_COUNT])
{
	bool in_foreground = claim_input(self);
	bool reading = in_foreground && self->started && !self->closed[STDIN_FILENO] &&
		       exec_stream_input_room(self->stream) > 0 &&
		       !(self->input_is_terminal && asker_holds_keys(self->asker));
	bool receiving = exec_stream_can_receive(self->stream) &&
			 (!self->blocked_fd || self->signals.endings);
	short events =
		(receiving ? POLLIN : 0) | (exec_stream_has_queued(self->stream) ? POLLOUT : 0);

	watch[WATCH_STDIN] = (struct pollfd){ reading ? STDIN_FILENO : -1, POLLIN, 0 };

	/* With no events asked for, poll() still tells of a reader that has gone. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		watch[fd] = (struct pollfd){ self->closed[fd] ? -1 : fd,
					     fd == self->blocked_fd ? POLLOUT : 0, 0 };
	watch[WATCH_SIGNALS] = (struct pollfd){ self->signals.fd, POLLIN, 0 };
	watch[WATCH_STREAM] =
		(struct pollfd){ events ? exec_stream_fd(self->stream) : -1, events, 0 };

	int timeout = asker_plan(self->asker, watch + WATCH_ASKER);
	return in_foreground || timeout >= 0 ? timeout : FOREGROUND_CHECK_MS;
}

static int receive(struct attachment *self, struct error *err)
{
	struct exec_frame waiting;

	if (!self->splices || self->blocked_fd || self->closed[STDOUT_FILENO] ||
	    asker_holds_output(self->asker) || exec_stream_peek(self->stream, &waiting, err) != 0)
		return exec_stream_receive(self->stream, err);

	int outcome = exec_stream_splice(self->stream, STDOUT_FILENO, err);
	self->pipe_is_full = outcome > 0;
	return outcome < 0 ? -1 : 0;
}

static int wait_and_move(struct attachment *self, struct error *err)
{
	struct pollfd watch[WATCH_COUNT];
	int timeout = plan_wait(self, watch);

	if (poll(watch, WATCH_COUNT, timeout) < 0)
		return errno == EINTR ? 0 : error_sys(err, "cannot wait for the command");
	if (watch[WATCH_SIGNALS].revents && relay_signals(self, err) < 0)
		return -1;
	if (watch[WATCH_STDIN].revents && forward_input(self, err) < 0)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if ((watch[fd].revents & ~POLLOUT) && close_output(self, fd, err) < 0)
			return -1;
	if (asker_step(self->asker, watch + WATCH_ASKER) && interrupt(self, err) < 0)
		return -1;
	if (watch[WATCH_STREAM].revents && (watch[WATCH_STREAM].events & POLLOUT))
		exec_stream_flush(self->stream);
	if ((watch[WATCH_STREAM].revents & ~POLLOUT) && (watch[WATCH_STREAM].events & POLLIN))
		return receive(self, err);
	return 0;
}

static int pump(struct attachment *self, struct error *err)
{
	for (;;) {
		stop_asking_if_ended(self);
		if (deliver_frames(self, err) < 0)
			return -1;
		leave_if_killed(self);
		if (self->outcome->result || self->outcome->left)
			break;
		if (wait_and_move(self, err) < 0)
			return -1;
	}
	if (!self->loss.errnum)
		return 0;
	*err = self->loss;
	return -1;
}

int attach_run(struct exec_stream *stream, const struct attach_settings *settings,
	       struct attach_outcome *outcome, struct error *err)
{
	struct attachment self = {
		.stream = stream,
		.settings = settings,
		.outcome = outcome,
		.ports = { { .fd = STDIN_FILENO },
			   { .fd = STDOUT_FILENO },
			   { .fd = STDERR_FILENO } },
		.input_is_terminal = isatty(STDIN_FILENO),
	};

	self.outputs_are_one =
		stdio_port_is_same(&self.ports[STDOUT_FILENO], &self.ports[STDERR_FILENO]);
	if (signal_relay_open(&self.signals, !settings->visiting, settings->terminal, err) < 0)
		return -1;

	int result = pump(&self, err);
	asker_free(&self.asker);
	terminal_restore();
	signal_relay_close(&self.signals);
	for (size_t i = 0; i < COUNT_OF(self.ports); i++)
		stdio_port_release(&self.ports[i]);
	return result;
}
