#include "netns/gateway/dns_stream.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

#include "netns/gateway/resolver.h"
#include "netns/tcp_socket.h"
#include "netns/watch.h"

#define IDLE_MS 10000
#define MAX_UNREAD (64 * 1024)

struct dns_stream {
	struct connection connection;
	struct bufferevent *socket;
	size_t unanswered;
	bool ended; /* the client will send no more */
};

static void stream_free(void *context)
{
	struct dns_stream *stream = context;

	resolver_forget_stream(stream->connection.session, stream);
	session_drop(&stream->connection);
	bufferevent_free(stream->socket);
	free(stream);
}

static size_t unread(const struct dns_stream *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream->socket));
}

static void send_reply(const struct session *session, const struct asker *asker,
		       const uint8_t *data, size_t length)
{
	struct dns_stream *stream = asker->stream;
	uint16_t prefix = htons(length);

	stream->unanswered--;
	if (length == 0 || unread(stream) > MAX_UNREAD ||
	    bufferevent_write(stream->socket, &prefix, sizeof(prefix)) < 0 ||
	    bufferevent_write(stream->socket, data, length) < 0)
		bufferevent_trigger_event(stream->socket, BEV_EVENT_ERROR,
					  BEV_TRIG_DEFER_CALLBACKS);
}

static void on_input(struct bufferevent *socket, void *context)
{
	struct dns_stream *stream = context;
	struct evbuffer *input = bufferevent_get_input(socket);
	const struct asker asker = { .reply = send_reply, .stream = stream };
	uint8_t query[DNS_MAX_QUERY];
	uint16_t prefix;

	while (evbuffer_copyout(input, &prefix, sizeof(prefix)) == sizeof(prefix)) {
		size_t length = ntohs(prefix);

		if (length > sizeof(query)) {
			stream_free(stream);
			return;
		}
		if (evbuffer_get_length(input) < sizeof(prefix) + length)
			return;
		evbuffer_drain(input, sizeof(prefix));
		evbuffer_remove(input, query, length);
		stream->unanswered++;
		resolver_ask(stream->connection.session, &asker, query, length);
	}
}

static void close_if_done(struct bufferevent *socket, void *context)
{
	struct dns_stream *stream = context;

	if (!stream->ended || stream->unanswered || unread(stream))
		return;
	tcp_socket_end_gently(bufferevent_getfd(socket));
	stream_free(stream);
}

static void on_trouble(struct bufferevent *socket, short what, void *context)
{
	struct dns_stream *stream = context;

	if (what != (BEV_EVENT_READING | BEV_EVENT_EOF)) {
		stream_free(stream);
		return;
	}
	stream->ended = true;
	close_if_done(socket, stream);
}

void dns_stream_start(struct session *session, int fd)
{
	const struct timeval idle = clock_timeval(IDLE_MS);
	struct dns_stream *stream = calloc(1, sizeof(*stream));

	if (stream)
		stream->socket =
			bufferevent_socket_new(session->table->base, fd, BEV_OPT_CLOSE_ON_FREE);
	if (!stream || !stream->socket) {
		free(stream);
		close(fd);
		return;
	}
	session_hold(session, &stream->connection, stream_free, stream);
	bufferevent_setcb(stream->socket, on_input, close_if_done, on_trouble, stream);
	if (bufferevent_set_timeouts(stream->socket, &idle, &idle) < 0 ||
	    bufferevent_enable(stream->socket, EV_READ) < 0)
		stream_free(stream);
}
