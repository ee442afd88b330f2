#include "netns/gateway/hold.h"

#include <string.h>

#include "netns/gateway/relay.h"
#include "netns/gateway/responder.h"
#include "runtime/base/text.h"

struct held {
	struct connection connection;
	TAILQ_ENTRY(held) entry;
	struct destination to;
	int fd;
	bool asked; /* it made the request, which the others for its host and port have joined */
};

static void held_free(void *context)
{
	struct held *held = context;
	struct session *session = held->connection.session;

	TAILQ_REMOVE(&session->held, held, entry);
	session->held_count--;
	session->request_count -= held->asked;
	session_drop(&held->connection);
	close_fd(&held->fd);
	free(held);
}

static void release(struct held *held, enum verdict verdict)
{
	struct session *session = held->connection.session;
	struct destination to = held->to;
	int fd = take_fd(&held->fd);

	held_free(held);
	if (verdict == VERDICT_ALLOWED)
		relay_start(session, fd, &to);
	else
		responder_refuse(session, fd, &to, verdict_reason(verdict));
}

/* The relay checks the list itself, and so serves or refuses it. */
static void review(void *context)
{
	struct held *held = context;

	if (!destination_may_ask(held->connection.session, &held->to))
		release(held, VERDICT_ALLOWED);
}

static bool waits_for(const struct held *held, const char *host, uint16_t port)
{
	return held->to.port == port && strcmp(held->to.host, host) == 0;
}

void hold_decide(struct session *session, const struct gateway_target *decision)
{
	for (struct held *held, *next = TAILQ_FIRST(&session->held); (held = next);) {
		next = TAILQ_NEXT(held, entry);
		if (!waits_for(held, decision->host, decision->port))
			continue;
		held->to.approved = decision->verdict == VERDICT_ALLOWED;
		release(held, decision->verdict);
	}
}

static bool is_requested(const struct session *session, const struct destination *to)
{
	const struct held *held;

	TAILQ_FOREACH(held, &session->held, entry)
		if (waits_for(held, to->host, to->port))
			return true;
	return false;
}

static void ask(const struct session *session, const struct destination *to)
{
	struct gateway_target request = { .link = session->id, .port = to->port };

	text_copy(request.host, sizeof(request.host), to->host);
	gateway_channel_send(session->table->manager, GATEWAY_ASK, &request, sizeof(request), -1);
}

void hold_start(struct session *session, int fd, const struct destination *to)
{
	bool is_new = !is_requested(session, to);
	bool has_room = session->held_count < HOLD_MAX_CONNECTIONS &&
			session->request_count + is_new <= NETWORK_MAX_REQUESTS;
	struct held *held = has_room ? malloc(sizeof(*held)) : NULL;

	if (!held) {
		responder_refuse(session, fd, to, verdict_reason(VERDICT_TOO_MANY_REQUESTS));
		return;
	}
	*held = (struct held){ .to = *to, .fd = fd, .asked = is_new };
	session_hold(session, &held->connection, held_free, held);
	held->connection.review = review;
	TAILQ_INSERT_TAIL(&session->held, held, entry);
	session->held_count++;
	session->request_count += is_new;
	if (is_new)
		ask(session, to);
}
