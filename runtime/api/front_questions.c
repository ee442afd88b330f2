#include "runtime/api/front_questions.h"

#include <sys/socket.h>

#include "runtime/api/front_protocol.h"
#include "runtime/base/message.h"
#include "runtime/manager/token.h"

_Static_assert(FRONT_DIGEST_SIZE == TOKEN_DIGEST_SIZE, "the front sends a token's digest");

static int admit(struct manager *manager, struct http_server *server, const uint8_t *digest,
		 struct error *err)
{
	struct caller caller;

	if (token_authenticate(manager, digest, &caller, err) < 0)
		return -1;
	return http_server_admit(server, &caller, err);
}

static int send_answer(int fd, struct front_answer *answer, bool yes, int socket_fd,
		       struct error *err)
{
	struct message message = { .version = FRONT_PROTOCOL_VERSION,
				   .type = yes ? FRONT_YES : FRONT_NO,
				   .payload = answer,
				   .length = sizeof(*answer),
				   .fds = { socket_fd },
				   .fd_count = socket_fd >= 0 };

	if (message_send(fd, &message, MSG_DONTWAIT) < 0)
		return error_sys(err, "session-front does not take its answers");
	return 0;
}

int front_questions_answer(int fd, struct manager *manager, struct http_server *server,
			   const struct front_gate *gate, struct error *err)
{
	struct front_question question;
	struct message message = { .payload = &question, .length = sizeof(question) };
	int received = message_receive(fd, &message, MSG_DONTWAIT);

	if (received < 0 && errno == EAGAIN)
		return 0;
	if (received == 0)
		return error_set(err, ERROR_INTERNAL, "session-front has hung up");
	if (received < 0 || message.version != FRONT_PROTOCOL_VERSION ||
	    message.length != sizeof(question) || message.type < FRONT_READY ||
	    message.type > FRONT_PING)
		return error_set(err, ERROR_INTERNAL, "session-front broke the protocol");
	if (message.type == FRONT_READY)
		return 0;

	/* Zeroed, so that none of our stack goes with it. */
	struct front_answer answer = { .serial = question.serial };
	if (message.type == FRONT_PING)
		return send_answer(fd, &answer, true, -1, err);

	AUTO_CLOSE int socket_fd =
		gate ? gate->admit(gate->context, question.digest, &answer.refusal)
		     : admit(manager, server, question.digest, &answer.refusal);
	return send_answer(fd, &answer, socket_fd >= 0, socket_fd, err);
}
