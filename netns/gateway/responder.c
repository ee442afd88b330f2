/*
 * Closing a socket with input unread resets it, and a client that is still sending would then see
 * the reset and not the answer. So the responder reads on, for a while, until the client closes.
 */
#include "netns/gateway/responder.h"

#include <string.h>

#include "netns/gateway/name_check_records.h"
#include "netns/tcp_socket.h"
#include "netns/watch.h"

#define PATIENCE_MS 10000
#define DISCARD_BYTES (1024 * 1024)

/* An alert record: fatal, access_denied. */
static const uint8_t access_denied[] = { TLS_ALERT, 3, 3, 0, 2, 2, 49 };

struct responder {
	struct connection connection;
	int fd;
	struct event *readable, *deadline;
	char *http;   /* the answer in HTTP, until one is given */
	bool refusal; /* not a failure */
};

static void responder_free(void *context)
{
	struct responder *responder = context;

	session_drop(&responder->connection);
	watch_free(&responder->readable);
	watch_free(&responder->deadline);
	close(responder->fd);
	free(responder->http);
	free(responder);
}

/* Both the host and the reason are printable and on one line. */
static char *format_http(const struct network_event *outcome)
{
	bool refusal = outcome->type == NETWORK_REFUSED;
	AUTO_FREE char *cause = NULL;
	char *text;

	if (asprintf(&text, "%s %s:%u: %s", refusal ? "refused" : "cannot reach", outcome->host,
		     outcome->port, outcome->reason) < 0)
		return NULL;
	cause = text;
	if (asprintf(&text,
		     "HTTP/1.1 %d %s\r\n"
		     "Content-Type: text/plain; charset=utf-8\r\n"
		     "X-Content-Type-Options: nosniff\r\n"
		     "Cache-Control: no-store\r\n"
		     "Connection: close\r\n"
		     "Content-Length: %zu\r\n\r\n"
		     "sessiond: %s\n",
		     refusal ? 403 : 502, cause, strlen("sessiond: \n") + strlen(cause), cause) < 0)
		return NULL;
	return text;
}

/* TLS has no alert for "the server is down", so a failure there stays a reset. */
static bool say(struct responder *responder, enum name_check_protocol protocol)
{
	AUTO_FREE char *http = take_ptr(&responder->http);
	ssize_t sent = -1;

	if (protocol == NAME_CHECK_HTTP)
		sent = send(responder->fd, http, strlen(http), 0);
	else if (protocol == NAME_CHECK_TLS && responder->refusal)
		sent = send(responder->fd, access_denied, sizeof(access_denied), 0);
	return sent > 0 && shutdown(responder->fd, SHUT_WR) == 0;
}

static enum name_check_protocol guess_protocol(uint8_t first)
{
	if (first == TLS_HANDSHAKE)
		return NAME_CHECK_TLS;
	return first >= 'A' && first <= 'Z' ? NAME_CHECK_HTTP : NAME_CHECK_OTHER;
}

static void on_readable(int fd, short what, void *context)
{
	struct responder *responder = context;
	uint8_t first;
	ssize_t n =
		responder->http ? recv(fd, &first, 1, 0) : recv(fd, NULL, DISCARD_BYTES, MSG_TRUNC);

	if (n < 0 && errno == EAGAIN)
		return;
	if (n == 0 && !responder->http)
		tcp_socket_end_gently(fd);
	if (n <= 0 || (responder->http && !say(responder, guess_protocol(first))))
		responder_free(responder);
}

static void on_deadline(int fd, short what, void *responder)
{
	responder_free(responder);
}

static struct responder *responder_new(struct session *session, int fd)
{
	struct event_base *base = session->table->base;
	struct responder *responder = calloc(1, sizeof(*responder));

	if (!responder) {
		close(fd);
		return NULL;
	}
	session_hold(session, &responder->connection, responder_free, responder);
	responder->fd = fd;
	responder->readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, responder);
	responder->deadline = evtimer_new(base, on_deadline, responder);
	if (!responder->readable || !responder->deadline ||
	    event_add(responder->readable, NULL) < 0 ||
	    watch_for_ms(responder->deadline, PATIENCE_MS) < 0)
		responder_free(take_ptr(&responder));
	return responder;
}

void responder_answer(struct session *session, int fd, enum name_check_protocol protocol,
		      const struct network_event *outcome)
{
	struct responder *responder = responder_new(session, fd);

	/* Elsewhere the client may be waiting for the server to speak first. */
	bool wait_for_client = protocol == NAME_CHECK_UNKNOWN && is_web_port(outcome->port);

	if (!responder)
		return;
	responder->refusal = outcome->type == NETWORK_REFUSED;
	responder->http = format_http(outcome);
	if (!responder->http || (!wait_for_client && !say(responder, protocol)))
		responder_free(responder);
}

void responder_refuse(struct session *session, int fd, const struct destination *to,
		      const char *reason)
{
	const struct network_event refusal = destination_event(to, NETWORK_REFUSED, reason);

	report(&session->reporter, &refusal);
	responder_answer(session, fd, NAME_CHECK_UNKNOWN, &refusal);
}

void responder_start(struct session *session, int fd, const struct destination *to)
{
	responder_refuse(session, fd, to,
			 destination_refusal(session, to) ?: verdict_reason(VERDICT_UNLISTED));
}

void responder_see_off(struct session *session, int fd)
{
	shutdown(fd, SHUT_WR);
	responder_new(session, fd);
}
