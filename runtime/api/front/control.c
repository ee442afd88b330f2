#include "runtime/api/front/control.h"

#include <openssl/ssl.h>
#include <sys/socket.h>

#include "runtime/api/front_tls.h"
#include "runtime/base/message.h"

static int send_question(enum front_message_type type, struct front_question *question)
{
	struct message message = { .version = FRONT_PROTOCOL_VERSION,
				   .type = type,
				   .payload = question,
				   .length = sizeof(*question) };

	return message_send(FRONT_CONTROL_FD, &message, 0);
}

/* A send that fails means that the manager has gone, which the next read shows. */
static void send_queued(struct control *control)
{
	struct inquiry *inquiry;

	while (control->sent_count - control->answered_count < FRONT_MAX_QUESTIONS &&
	       (inquiry = TAILQ_FIRST(&control->queue))) {
		inquiry->question.serial = control->sent_count;
		if (send_question(inquiry->type, &inquiry->question) < 0)
			return;
		TAILQ_REMOVE(&control->queue, inquiry, entry);
		inquiry->state = INQUIRY_SENT;
		control->sent[control->sent_count++ % FRONT_MAX_QUESTIONS] = inquiry;
	}
}

void control_ask(struct control *control, struct inquiry *inquiry)
{
	inquiry->state = INQUIRY_QUEUED;
	TAILQ_INSERT_TAIL(&control->queue, inquiry, entry);
	send_queued(control);
}

void control_withdraw(struct control *control, struct inquiry *inquiry)
{
	if (inquiry->state == INQUIRY_QUEUED)
		TAILQ_REMOVE(&control->queue, inquiry, entry);
	else if (inquiry->state == INQUIRY_SENT)
		control->sent[inquiry->question.serial % FRONT_MAX_QUESTIONS] = NULL;
	inquiry->state = INQUIRY_NONE;
}

/* An answer out of turn could give one peer another's socket. */
static int take_answer(struct control *control, struct message *message)
{
	const struct front_answer *answer = message->payload;

	if (message->length != sizeof(*answer) || answer->serial != control->answered_count ||
	    control->answered_count == control->sent_count)
		return -1;

	struct inquiry *inquiry = control->sent[control->answered_count++ % FRONT_MAX_QUESTIONS];
	if (inquiry) {
		inquiry->state = INQUIRY_NONE;
		inquiry->on_answer(inquiry->context,
				   message->fd_count ? take_fd(&message->fds[0]) : -1,
				   message->type == FRONT_YES ? NULL : &answer->refusal);
	}
	send_queued(control);
	return 0;
}

/* Connections that began under the old certificate keep it. */
static int take_certificate(struct control *control, const struct message *message,
			    struct error *err)
{
	if (message->fd_count == 0)
		return 0;

	SSL_CTX *tls = front_tls_context(message->fds, err);
	if (!tls)
		return -1;
	SSL_CTX_free(control->tls);
	control->tls = tls;
	return 0;
}

static void on_readable(void *context)
{
	struct control *control = context;
	struct front_answer answer;
	struct error err;
	CLEANUP(message_close_fds)
	struct message message = { .payload = &answer,
				   .length = sizeof(answer),
				   .fd_count = TLS_FILE_COUNT };
	int received = message_receive(FRONT_CONTROL_FD, &message, MSG_DONTWAIT);

	if (received < 0 && errno == EAGAIN)
		return;
	if (received > 0 &&
	    (message.type == FRONT_RELOAD ? take_certificate(control, &message, &err)
					  : take_answer(control, &message)) == 0)
		return;
	wakeup_stop(&control->readable);
	control->on_end(control->context);
}

int control_open(struct control *control, struct event_base *base, struct error *err)
{
	CLEANUP(message_close_fds)
	struct message message = { .payload = &control->settings,
				   .length = sizeof(control->settings),
				   .fd_count = TLS_FILE_COUNT };

	if (message_receive(FRONT_CONTROL_FD, &message, 0) <= 0 ||
	    message.version != FRONT_PROTOCOL_VERSION || message.type != FRONT_START ||
	    message.length != sizeof(control->settings))
		return error_set(err, ERROR_INTERNAL,
				 "session-front is started by sessiond, and is no use alone");
	if (take_certificate(control, &message, err) < 0)
		return -1;
	TAILQ_INIT(&control->queue);
	wakeup_init(&control->readable, base, on_readable, control);
	return wakeup_when_ready(&control->readable, FRONT_CONTROL_FD, EV_READ, err);
}

int control_report_ready(struct error *err)
{
	if (send_question(FRONT_READY, &(struct front_question){ 0 }) < 0)
		return error_sys(err, "cannot reach the manager");
	return 0;
}
