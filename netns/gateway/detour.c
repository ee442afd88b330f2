#include "netns/gateway/detour.h"

#include <sys/socket.h>

#include "netns/tcp_socket.h"
#include "runtime/base/text.h"

void detour_close(struct detour *detour)
{
	flow_release(&detour->up);
	flow_release(&detour->down);
	close_fd(&detour->worker);
	close_fd(&detour->server);
}

void detour_free(struct detour *detour)
{
	if (!detour)
		return;
	session_drop(&detour->connection);
	detour_close(detour);
	free(detour);
}

bool detour_has_delivered(const struct detour *detour)
{
	return detour->server < 0 || detour->up.state >= FLOW_ENDED;
}

static void advance(int fd, short what, void *context)
{
	struct detour *detour = context;

	flow_advance(&detour->up);
	flow_advance(&detour->down);

	bool ended = detour->up.state == FLOW_ENDED && detour->down.state == FLOW_ENDED;
	if (ended)
		tcp_socket_end_gently(detour->server);
	if (ended || flow_pair_is_broken(&detour->up, &detour->down))
		detour_close(detour);
	detour->on_change(detour->connection.owner);
}

static void on_input(int fd, short what, void *context)
{
	struct detour *detour = context;

	flow_splice(fd == detour->worker ? &detour->up : &detour->down, FLOW_UNLIMITED);
	advance(fd, what, detour);
}

/* Returns the stream that stands for the server, for the relay. */
static int call_worker(struct detour *detour, const struct destination *to)
{
	const struct session *session = detour->connection.session;
	struct gateway_target target = { .link = session->id, .port = to->port };
	const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	int near[2], far[2];

	if (socketpair(AF_UNIX, type, 0, near) < 0)
		return -1;

	AUTO_CLOSE int ours = near[0], theirs = near[1];
	if (socketpair(AF_UNIX, type, 0, far) < 0)
		return -1;
	detour->worker = far[0];
	text_copy(target.host, sizeof(target.host), to->host);
	if (gateway_channel_send_pair(session->table->manager, GATEWAY_INSPECT, &target,
				      sizeof(target), (int[]){ take_fd(&theirs), far[1] }) < 0)
		return -1;
	return take_fd(&ours);
}

static int join(struct detour *detour, struct event_base *base)
{
	if (flow_from(&detour->up, base, detour->worker, on_input, detour) < 0 ||
	    flow_from(&detour->down, base, detour->server, on_input, detour) < 0 ||
	    flow_to(&detour->up, detour->server, advance, detour) < 0 ||
	    flow_to(&detour->down, detour->worker, advance, detour) < 0)
		return -1;
	return event_add(detour->up.readable, NULL) < 0 ? -1
							: event_add(detour->down.readable, NULL);
}

struct detour *detour_start(struct connection *relay, int *server, void (*on_change)(void *owner))
{
	struct session *session = relay->session;
	struct detour *detour = session->table->spare_connections ? malloc(sizeof(*detour)) : NULL;

	if (!detour)
		return NULL;
	*detour = (struct detour){ .worker = -1,
				   .server = take_fd(server),
				   .up = { .limit = FLOW_UNLIMITED, .meter = &session->egress },
				   .down.limit = FLOW_UNLIMITED,
				   .on_change = on_change };
	session_hold(session, &detour->connection, relay->cut, relay->owner);
	*server = call_worker(detour, relay->to);
	if (*server < 0 || join(detour, session->table->base) < 0)
		detour_free(take_ptr(&detour));
	return detour;
}
