#include "runtime/manager/exec_inbox.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "runtime/base/clock.h"
#include "runtime/base/message.h"
#include "runtime/manager/exec_attachments.h"
#include "runtime/manager/exec_outbox.h"
#include "runtime/manager/exec_outcome.h"

#define MESSAGES_A_TURN 16

/* Output that nobody reads is slowed to 20 MB/s, so that `yes` cannot occupy the manager. */
#define UNREAD_PERIOD_MS 50
#define UNREAD_BYTES_A_PERIOD 1000000
#define BYTES_A_MESSAGE 2000 /* what one costs us, beside its length */

union payload {
	char output[EXEC_CHUNK_SIZE];
	uint32_t consumed;
	struct exec_failure failure;
	struct exec_exit exit;
};

static void hear_failure(struct exec *exec, const struct exec_failure *failure)
{
	bool at_limit = failure->errnum == EAGAIN || failure->errnum == ENOMEM;
	bool of_program = failure->status == EXEC_STATUS_NOT_EXECUTABLE ||
			  failure->status == EXEC_STATUS_NOT_FOUND;
	struct error err = { .code = at_limit ? ERROR_LIMIT : ERROR_INVALID };

	memcpy(err.message, failure->message, sizeof(err.message));
	memcpy(err.remedy, failure->remedy, sizeof(err.remedy));
	error_distrust(&err);
	if (at_limit)
		error_remedy(&err,
			     "the session is at its limit of %s; wait, signal a running command, "
			     "or destroy it",
			     failure->errnum == EAGAIN ? "processes (pids)" : "memory");
	exec_outcome_note_failure(exec, of_program ? failure->status : EXEC_STATUS_OUR_FAILURE,
				  &err);
}

static void hear_consumed(struct exec *exec, size_t length)
{
	length = MIN(length, exec->outbox.in_flight);
	exec->outbox.in_flight -= length;
	exec_outbox_send(exec);
	exec_attachments_consumed(exec, length);
}

/* Returns whether more may follow. */
static bool hear(struct exec *exec, const struct message *message, const union payload *payload)
{
	if (exec->phase == PHASE_STARTING) {
		if (message->type == EXEC_FAILED && message->length == sizeof(payload->failure)) {
			hear_failure(exec, &payload->failure);
			return false;
		}
		exec->phase = PHASE_RUNNING;
		exec_attachments_started(exec);
	}
	switch (message->type) {
	case EXEC_STARTED:
		return true;
	case EXEC_STDOUT:
	case EXEC_STDERR:
		exec_attachments_output(exec, message->type == EXEC_STDOUT ? 1 : 2, payload->output,
					message->length);
		return true;
	case EXEC_CONSUMED:
		if (message->length == sizeof(payload->consumed))
			hear_consumed(exec, payload->consumed);
		return true;
	case EXEC_EXITED:
		exec->evidence.exited = message->length == sizeof(payload->exit);
		/* Past a short message, the buffer holds another session's output. */
		if (exec->evidence.exited)
			exec->evidence.exit = payload->exit;
		return false;
	default:
		return false;
	}
}

/*
 * A background command's status is left in the socket, which init holds until the result is stored.
 * If we die before that, the next manager reads it again.
 */
static int receive(const struct exec *exec, struct message *message)
{
	if (!exec->background)
		return message_receive(exec->fd, message, MSG_DONTWAIT);

	int received = message_receive(exec->fd, message, MSG_DONTWAIT | MSG_PEEK);
	if (received <= 0 || message->type == EXEC_EXITED)
		return received;
	return message_receive(exec->fd, message, MSG_DONTWAIT);
}

/* Returns whether there was a message, and another may follow. */
static bool read_one(struct exec *exec)
{
	static union payload payload;
	struct message message = { .payload = &payload, .length = sizeof(payload) };
	int received = receive(exec, &message);

	if (received < 0 && errno == EAGAIN)
		return false;
	if (received > 0)
		exec->bytes_this_period += BYTES_A_MESSAGE + message.length;
	if (received > 0 && hear(exec, &message, &payload))
		return true;
	exec_conclude(exec);
	return false;
}

static void on_readable(void *context)
{
	struct exec *exec = context;
	int64_t now = clock_monotonic_ms();

	if (now >= exec->period_end) {
		exec->period_end = now + UNREAD_PERIOD_MS;
		exec->bytes_this_period = 0;
	}
	for (int i = 0; i < MESSAGES_A_TURN && read_one(exec) && !exec_attachments_hold(exec);
	     i++) {
		if (exec->bytes_this_period >= UNREAD_BYTES_A_PERIOD &&
		    !exec_attachments_want_output(exec)) {
			wakeup_stop(&exec->reading);
			wakeup_after(&exec->resting, exec->period_end - now);
			return;
		}
	}
}

static void on_rested(void *context)
{
	exec_inbox_update(context);
}

void exec_inbox_init(struct exec *exec)
{
	wakeup_init(&exec->reading, exec->session->manager->base, on_readable, exec);
	wakeup_init(&exec->resting, exec->session->manager->base, on_rested, exec);
}

void exec_inbox_update(struct exec *exec)
{
	struct error ignored;

	if (exec->fd < 0 || exec_attachments_hold(exec))
		wakeup_stop(&exec->reading);
	else if (!wakeup_is_armed(&exec->reading) &&
		 wakeup_when_ready(&exec->reading, exec->fd, EV_READ, &ignored) < 0)
		wakeup_after(&exec->resting, UNREAD_PERIOD_MS);
}

void exec_inbox_drain(struct exec *exec)
{
	/* After this the monitor can add nothing, so the loop is bounded by the socket's buffer. */
	if (exec->fd >= 0 && shutdown(exec->fd, SHUT_RDWR) == 0)
		while (read_one(exec))
			continue;
	exec_conclude(exec);
}
