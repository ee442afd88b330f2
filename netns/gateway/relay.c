/*
 * The client's bytes go through the name check, and no further than it has cleared them. Once it is
 * done with the connection, both directions are spliced unseen.
 *
 * On the web's ports nothing is dialled until the check has cleared something, so a host never
 * hears of a connection that names another. Elsewhere the server may speak first, and is dialled at
 * once. A refusal after some bytes were cleared ends the client's stream just there: the server
 * answers what it was rightly asked, and never sees the rest.
 */
#include "netns/gateway/relay.h"

#include "netns/gateway/detour.h"
#include "netns/gateway/dial.h"
#include "netns/gateway/ip_address.h"
#include "netns/gateway/responder.h"
#include "netns/tcp_socket.h"
#include "runtime/policy/endpoint.h"

#define PATROL_MS 15000

struct relay {
	struct connection connection;
	struct destination to;
	int client, server;
	struct flow up, down;
	struct name_check *check; /* NULL if there is no name, or no more to check */
	uint64_t followed;        /* the server's bytes that it has been fed or has skipped */
	enum name_check_protocol protocol;
	struct dial *dial;
	struct detour *detour; /* then `server` leads to the worker */
	struct in6_addr peer;  /* the server's, once connected */
	bool connected, start_sent, refused;
	struct event *patrol;
	uint64_t patrolled; /* the bytes passed by the last patrol */
};

static void relay_free(void *context)
{
	struct relay *relay = context;
	struct network_event closed = destination_event(&relay->to, NETWORK_CLOSED, NULL);
	char address[INET6_ADDRSTRLEN];

	flow_release(&relay->up);
	flow_release(&relay->down);
	if (relay->detour)
		detour_close(relay->detour);
	ip_address_format(address, &relay->peer);
	closed.address = address;
	closed.bytes_sent = relay->detour ? relay->detour->up.passed : relay->up.passed;
	closed.bytes_received = relay->detour ? relay->detour->down.passed : relay->down.passed;
	if (relay->connected)
		report_closed(&relay->connection.session->reporter, &closed, relay->start_sent);
	session_drop(&relay->connection);
	watch_free(&relay->patrol);
	dial_free(relay->dial);
	detour_free(relay->detour);
	name_check_free(relay->check);
	close_fd(&relay->client);
	close_fd(&relay->server);
	free(relay);
}

/* Frees the relay, and has the responder give the client `outcome`, or else just see it off. */
static void hand_over(struct relay *relay, const struct network_event *outcome)
{
	struct session *session = relay->connection.session;

	flow_release(&relay->up);
	flow_release(&relay->down);
	if (outcome)
		responder_answer(session, take_fd(&relay->client), relay->protocol, outcome);
	else
		responder_see_off(session, take_fd(&relay->client));
	relay_free(relay);
}

static void finish(struct relay *relay)
{
	tcp_socket_end_gently(relay->server);
	if (relay->refused) {
		hand_over(relay, NULL);
		return;
	}
	tcp_socket_end_gently(relay->client);
	relay_free(relay);
}

static void on_dialled(void *context, const struct dial_outcome *outcome);

/* Every callback ends here, since this may free the relay. */
static void advance(void *context)
{
	struct relay *relay = context;
	bool undialled = !relay->dial && relay->server < 0;

	if (undialled && (relay->up.limit > 0 || !is_web_port(relay->to.port))) {
		relay->dial = dial_start(relay->connection.session, &relay->to, on_dialled, relay);
		if (!relay->dial)
			relay->up.state = FLOW_FAILED;
	} else if (undialled && relay->up.state == FLOW_ENDING) {
		hand_over(relay, NULL);
		return;
	}
	flow_advance(&relay->up);
	flow_advance(&relay->down);
	if (flow_pair_is_broken(&relay->up, &relay->down))
		relay_free(relay);
	else if (relay->up.state == FLOW_ENDED && relay->down.state == FLOW_ENDED &&
		 (!relay->detour || detour_has_delivered(relay->detour)))
		finish(relay);
}

static void refuse(struct relay *relay)
{
	const char *claimed = name_check_claimed_name(relay->check);
	char reason[sizeof(((struct gateway_event *)NULL)->reason)];
	struct network_event refusal =
		destination_event(&relay->to, NETWORK_REFUSED, name_check_reason(relay->check));

	if (*claimed) {
		snprintf(reason, sizeof(reason), "%s (connected to %s)", refusal.reason,
			 relay->to.host);
		refusal.host = claimed;
		refusal.reason = reason;
	}
	report(&relay->connection.session->reporter, &refusal);
	if (relay->up.limit == 0 && relay->down.passed == 0) {
		hand_over(relay, &refusal);
		return;
	}
	relay->refused = true;
	name_check_free(take_ptr(&relay->check));
	flow_cut_short(&relay->up);
	advance(relay);
}

static void obey_check(struct relay *relay, enum name_check_status status)
{
	relay->protocol = name_check_protocol(relay->check);
	relay->up.limit = name_check_cleared(relay->check);
	if (status == NAME_CHECK_REFUSED) {
		refuse(relay);
		return;
	}
	if (status == NAME_CHECK_DONE) {
		name_check_free(take_ptr(&relay->check));
		relay->up.limit = FLOW_UNLIMITED;
	}
	advance(relay);
}

static void on_client_input(int fd, short what, void *context)
{
	struct relay *relay = context;
	const void *data;

	if (!relay->check) {
		flow_splice(&relay->up, FLOW_UNLIMITED);
		advance(relay);
		return;
	}

	size_t length = flow_read(&relay->up, &data);
	obey_check(relay, name_check_feed(relay->check, data, length));
}

/* How many of the server's next bytes the check can do without. */
static uint64_t count_skippable(struct relay *relay)
{
	if (!relay->check)
		return FLOW_UNLIMITED;
	name_check_skip_server(relay->check, relay->down.taken - relay->followed);
	relay->followed = relay->down.taken;

	/* The client's next bytes may start the watch, so only one read can go unseen till then. */
	return name_check_watches_server(relay->check) ? name_check_skippable(relay->check)
						       : FLOW_CHUNK;
}

static void on_server_input(int fd, short what, void *context)
{
	struct relay *relay = context;
	uint64_t skippable = count_skippable(relay);
	const void *data;

	if (skippable >= FLOW_CHUNK) {
		flow_splice(&relay->down, skippable);
		advance(relay);
		return;
	}

	size_t length = flow_read(&relay->down, &data);
	relay->followed += length;
	obey_check(relay, name_check_feed_server(relay->check, data, length));
}

static void on_room(int fd, short what, void *relay)
{
	advance(relay);
}

static bool is_inspected(const struct relay *relay)
{
	return endpoint_is_inspected(relay->connection.session->policy, relay->to.host,
				     relay->to.port);
}

static int join_server(struct relay *relay)
{
	struct session *session = relay->connection.session;

	if (!is_inspected(relay))
		relay->up.meter = &session->egress;
	else if (!(relay->detour = detour_start(&relay->connection, &relay->server, advance)))
		return -1;
	if (flow_from(&relay->down, session->table->base, relay->server, on_server_input, relay) <
		    0 ||
	    flow_to(&relay->down, relay->client, on_room, relay) < 0)
		return -1;
	return flow_to(&relay->up, relay->server, on_room, relay);
}

static void on_dialled(void *context, const struct dial_outcome *outcome)
{
	struct relay *relay = context;
	struct session *session = relay->connection.session;
	struct network_event event = destination_event(&relay->to, outcome->type, outcome->reason);

	dial_free(take_ptr(&relay->dial));
	event.address = outcome->address;
	relay->start_sent = report(&session->reporter, &event);
	if (outcome->type != NETWORK_ALLOWED) {
		hand_over(relay, &event);
		return;
	}
	relay->server = outcome->fd;
	relay->peer = outcome->peer;
	relay->connected = true;
	if (join_server(relay) < 0)
		relay_free(relay);
	else
		advance(relay);
}

static bool has_error(int fd)
{
	int errnum = 0;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &errnum, &(socklen_t){ sizeof(errnum) });
	return errnum != 0;
}

/* Ends a connection that has stood still and cannot go on, where no event would say so. */
static void on_patrol(int fd, short what, void *context)
{
	struct relay *relay = context;
	uint64_t passed = relay->up.passed + relay->down.passed +
			  (relay->detour ? relay->detour->up.passed : 0);
	bool cut_off = relay->up.state == FLOW_ENDING && flow_holds_back(&relay->up);
	bool half_dead = relay->up.state == FLOW_STOPPED || relay->down.state == FLOW_STOPPED;
	bool over = relay->up.state == FLOW_ENDED && relay->down.state == FLOW_ENDED;
	bool stood_still = relay->server >= 0 && passed == relay->patrolled;

	relay->patrolled = passed;
	if (stood_still && (relay->refused || cut_off || half_dead || over ||
			    has_error(relay->client) || has_error(relay->server)))
		relay_free(relay);
}

/* A client that has had nothing from the server yet can still be told why. */
static void review(void *context)
{
	struct relay *relay = context;
	struct session *session = relay->connection.session;
	const char *reason = destination_review(session, &relay->to, &relay->peer);

	if (!reason && relay->connected && !relay->detour && is_inspected(relay))
		reason = "its requests have to be checked from now on";
	if (!reason)
		return;

	const struct network_event refusal = destination_event(&relay->to, NETWORK_REFUSED, reason);
	report(&session->reporter, &refusal);
	if (relay->connected)
		relay_free(relay);
	else
		hand_over(relay, &refusal);
}

void relay_start(struct session *session, int fd, const struct destination *to)
{
	if (destination_refusal(session, to)) {
		responder_start(session, fd, to);
		return;
	}

	struct event_base *base = session->table->base;
	struct relay *relay = malloc(sizeof(*relay));
	if (!relay) {
		close(fd);
		return;
	}
	*relay = (struct relay){ .to = *to,
				 .client = fd,
				 .server = -1,
				 .up.limit = to->named ? 0 : FLOW_UNLIMITED,
				 .down.limit = FLOW_UNLIMITED,
				 .check = to->named ? name_check_new(to->host, to->port) : NULL,
				 .protocol = to->named ? NAME_CHECK_UNKNOWN : NAME_CHECK_OTHER,
				 .patrol = event_new(base, -1, EV_PERSIST, on_patrol, relay) };
	session_hold(session, &relay->connection, relay_free, relay);
	relay->connection.review = review;
	relay->connection.to = &relay->to;
	if ((to->named && !relay->check) || !relay->patrol ||
	    watch_for_ms(relay->patrol, PATROL_MS) < 0 ||
	    flow_from(&relay->up, base, fd, on_client_input, relay) < 0)
		relay_free(relay);
	else
		advance(relay);
}
