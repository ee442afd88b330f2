#include "cli/client/tunnel.h"

#include <poll.h>

#define PIECE_SIZE ((size_t)128 * 1024)

/* One direction. It holds one piece at most, so a slow reader slows the writer. */
struct flow {
	struct transport *from, *to;
	struct buffer *held;
	bool source_ended;
	bool done;
};

static bool wants_to_read(const struct flow *flow)
{
	return !flow->done && !flow->source_ended && flow->held->length == 0;
}

static bool wants_to_write(const struct flow *flow)
{
	return !flow->done && !wants_to_read(flow);
}

static int fill(struct flow *flow, struct error *err)
{
	char *room = buffer_reserve(flow->held, PIECE_SIZE, err);
	if (!room)
		return -1;

	ssize_t n = transport_receive(flow->from, room, PIECE_SIZE);
	if (n < 0)
		return errno == EAGAIN ? 0 : error_sys(err, "the connection broke");
	flow->held->length += n;
	flow->source_ended = n == 0;
	return 0;
}

/* A reader that has gone ends this direction alone: what it sent may still be on its way. */
static void drain(struct flow *flow)
{
	struct buffer *held = flow->held;
	ssize_t n = flow->source_ended ? transport_end_sending(flow->to)
				       : transport_send(flow->to, buffer_data(held), held->length);

	if (n > 0)
		buffer_consume(held, n);
	else if (n == 0 || errno != EAGAIN)
		flow->done = true;
}

static void await_either(const struct flow flows[2])
{
	struct pollfd watch[2];

	for (int i = 0; i < 2; i++) {
		const struct flow *flow = &flows[i];

		watch[i] = wants_to_read(flow) ? (struct pollfd){ flow->from->fd, POLLIN, 0 }
					       : (struct pollfd){ flow->to->fd, POLLOUT, 0 };
		if (flow->done)
			watch[i].fd = -1;
	}
	poll(watch, 2, -1);
}

struct exchange *tunnel_open(const struct client *client, const char *session, int port,
			     struct error *err)
{
	struct url url;
	char number[16];
	const struct request request = {
		.method = "GET",
		.url = &url,
		.headers = "Connection: Upgrade\r\nUpgrade: sessiond-port/1\r\n",
	};

	snprintf(number, sizeof(number), "%d", port);
	url_add_route(url_init(&url, "/v1/sessions/*", session), "/ports/*", number);
	return exchange_open(client, &request, 101, err);
}

int tunnel_carry(struct exchange *exchange, int fd, struct error *err)
{
	CLEANUP(buffer_release) struct buffer inward = { 0 };
	struct transport local = { .fd = fd };
	struct flow flows[2] = {
		{ .from = &local, .to = &exchange->transport, .held = &inward },
		{ .from = &exchange->transport, .to = &local, .held = &exchange->unparsed },
	};

	while (!flows[0].done || !flows[1].done) {
		await_either(flows);
		for (int i = 0; i < 2; i++) {
			if (wants_to_read(&flows[i]) && fill(&flows[i], err) < 0)
				return -1;
			if (wants_to_write(&flows[i]))
				drain(&flows[i]);
		}
	}
	return 0;
}
