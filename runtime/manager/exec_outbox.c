#include "runtime/manager/exec_outbox.h"

#include <event2/buffer.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "runtime/base/message.h"

#define SHORTAGE_WAIT_MS 50

static bool tell(const struct exec *exec, enum exec_message type, void *payload, size_t length)
{
	struct message message = {
		.version = INIT_PROTOCOL_VERSION, .type = type, .payload = payload, .length = length
	};

	return message_send(exec->fd, &message, MSG_DONTWAIT) == 0;
}

static bool tell_number(const struct exec *exec, enum exec_message type, uint32_t number)
{
	return tell(exec, type, &number, sizeof(number));
}

static bool send_controls(struct exec *exec)
{
	struct exec_outbox *outbox = &exec->outbox;

	if (outbox->terminal_size && !tell_number(exec, EXEC_RESIZE, outbox->terminal_size))
		return false;
	outbox->terminal_size = 0;
	for (; outbox->signals; outbox->signals &= outbox->signals - 1)
		if (!tell_number(exec, EXEC_SIGNAL, __builtin_ctzll(outbox->signals) + 1))
			return false;
	for (; outbox->closed_outputs; outbox->closed_outputs &= outbox->closed_outputs - 1)
		if (!tell_number(exec, EXEC_CLOSE_OUTPUT, __builtin_ctz(outbox->closed_outputs)))
			return false;
	return true;
}

static bool send_input(struct exec *exec)
{
	struct exec_outbox *outbox = &exec->outbox;

	while (evbuffer_get_length(outbox->input) > 0) {
		size_t room = MIN(EXEC_CHUNK_SIZE, EXEC_INPUT_WINDOW - outbox->in_flight);
		size_t length = MIN(room, evbuffer_get_length(outbox->input));

		if (length == 0)
			return true;
		if (!tell(exec, EXEC_INPUT, evbuffer_pullup(outbox->input, length), length))
			return false;
		evbuffer_drain(outbox->input, length);
		outbox->in_flight += length;
	}
	if (!outbox->input_ended || outbox->end_sent)
		return true;
	outbox->end_sent = tell(exec, EXEC_INPUT_END, NULL, 0);
	return outbox->end_sent;
}

static void on_writable(void *context)
{
	exec_outbox_send(context);
}

/* The socket has room, so only time can tell when the kernel has memory again. */
static void wait_out_shortage(struct exec *exec)
{
	wakeup_stop(&exec->writing);
	wakeup_init(&exec->writing, exec->session->manager->base, on_writable, exec);
	wakeup_after(&exec->writing, SHORTAGE_WAIT_MS);
}

void exec_outbox_send(struct exec *exec)
{
	struct error ignored;

	if (exec->fd < 0 || exec->kill_asked)
		return;

	/* If the monitor has gone, its last words are still to be read. */
	if ((send_controls(exec) && send_input(exec)) || errno == EPIPE || errno == ECONNRESET)
		wakeup_stop(&exec->writing);
	else if (errno != EAGAIN ||
		 wakeup_when_ready(&exec->writing, exec->fd, EV_WRITE, &ignored) < 0)
		wait_out_shortage(exec);
}

int exec_outbox_init(struct exec *exec, struct error *err)
{
	wakeup_init(&exec->writing, exec->session->manager->base, on_writable, exec);
	exec->outbox.input = evbuffer_new();
	return exec->outbox.input ? 0 : error_sys(err, "cannot hold the command's input");
}

size_t exec_input_backlog(const struct exec *exec)
{
	const struct exec_outbox *outbox = &exec->outbox;

	return outbox->input ? evbuffer_get_length(outbox->input) + outbox->in_flight : 0;
}

int exec_write(struct exec *exec, const void *data, size_t length, struct error *err)
{
	if (!exec->outbox.input || exec->outbox.input_ended)
		return 0;
	if (evbuffer_add(exec->outbox.input, data, length) < 0)
		return error_sys(err, "cannot hold the command's input");
	exec_outbox_send(exec);
	return 0;
}

void exec_end_input(struct exec *exec)
{
	exec->outbox.input_ended = true;
	exec_outbox_send(exec);
}

void exec_resize(struct exec *exec, uint32_t terminal_size)
{
	exec->outbox.terminal_size = terminal_size;
	exec_outbox_send(exec);
}

void exec_close_output(struct exec *exec, int stream)
{
	exec->outbox.closed_outputs |= stream == STDOUT_FILENO ? 1U << 1 : 1U << 2;
	exec_outbox_send(exec);
}

int exec_outbox_signal(struct exec *exec, uint64_t number, struct error *err)
{
	if (number < 1 || number > 64)
		return error_set(err, ERROR_INVALID, "a signal's number is from 1 to 64");
	exec->outbox.signals |= (uint64_t)1 << (number - 1);
	exec_outbox_send(exec);
	return 0;
}
