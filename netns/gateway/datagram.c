#include "netns/gateway/datagram.h"

#include <event2/buffer.h>
#include <netinet/udp.h>
#include <string.h>

#include "netns/gateway/dial.h"
#include "netns/gateway/ip_address.h"
#include "netns/watch.h"

#define MAX_ASSOCIATIONS 256
#define MAX_WAITING (32 * 1024) /* bytes, while the name is resolved */
#define REPLIES_PER_TURN 16
#define IDLE_MS 60000

/* One that failed drops datagrams for this long, so that each does not start a lookup. */
#define REST_MS 1000

struct association {
	struct connection connection;
	TAILQ_ENTRY(association) entry;
	struct destination to;
	uint16_t source_port;
	struct dial *dial;
	struct evbuffer *waiting; /* each datagram after its length */
	int server;
	struct in6_addr peer;
	struct event *readable, *expiry;
	uint64_t sent, received;
	bool start_sent;
};

static void tell(struct association *association, enum network_event_type type, const char *reason)
{
	struct reporter *reporter = &association->connection.session->reporter;
	struct network_event event = destination_event(&association->to, type, reason);
	char address[INET6_ADDRSTRLEN];

	ip_address_format(address, &association->peer);
	event.address = address;
	if (type != NETWORK_CLOSED) {
		report(reporter, &event);
		return;
	}
	event.bytes_sent = association->sent;
	event.bytes_received = association->received;
	report_closed(reporter, &event, association->start_sent);
}

static void hang_up(struct association *association)
{
	if (association->server >= 0)
		tell(association, NETWORK_CLOSED, NULL);
	watch_free(&association->readable);
	close_fd(&association->server);
}

static void association_free(void *context)
{
	struct association *association = context;
	struct session *session = association->connection.session;

	hang_up(association);
	TAILQ_REMOVE(&session->associations, association, entry);
	session->association_count--;
	session_drop(&association->connection);
	dial_free(association->dial);
	watch_free(&association->expiry);
	if (association->waiting)
		evbuffer_free(association->waiting);
	free(association);
}

static void on_expiry(int fd, short what, void *association)
{
	association_free(association);
}

static void review(void *context)
{
	struct association *association = context;
	const char *reason = destination_review(association->connection.session, &association->to,
						&association->peer);

	if (reason)
		tell(association, NETWORK_REFUSED, reason);

	/* One that is resting may have been refused an address that is granted now. */
	if (reason || (!association->dial && association->server < 0))
		association_free(association);
}

static void touch(struct association *association)
{
	struct session *session = association->connection.session;

	TAILQ_REMOVE(&session->associations, association, entry);
	TAILQ_INSERT_TAIL(&session->associations, association, entry);
	watch_for_ms(association->expiry, IDLE_MS);
}

static void fail(struct association *association, int errnum)
{
	char reason[128];

	snprintf(reason, sizeof(reason), "cannot connect: %s", strerror(errnum));
	tell(association, NETWORK_FAILED, reason);
	hang_up(association);
	watch_for_ms(association->expiry, REST_MS);
}

/* The header counts, or empty datagrams would be free. One that does not fit spends the rest. */
static void send_on(struct association *association, const void *data, size_t length)
{
	struct meter *meter = &association->connection.session->egress;
	bool fits = sizeof(struct udphdr) + length <= meter_room(meter);

	meter_add(meter, sizeof(struct udphdr) + length);
	if (!fits)
		return;
	touch(association);
	if (send(association->server, data, length, 0) >= 0)
		association->sent += length;
	else if (errno == ECONNREFUSED)
		fail(association, errno);
}

/* Over IPv4 a checksum of 0 means none, and a veth damages nothing. */
static void send_back(const struct association *association, void *data, size_t length)
{
	struct sockaddr_in client = { .sin_family = AF_INET,
				      .sin_addr = { htonl(
					      association->connection.session->id.address) } };
	struct udphdr header = { .uh_sport = htons(association->to.port),
				 .uh_dport = htons(association->source_port),
				 .uh_ulen = htons(sizeof(header) + length) };
	const struct in_pktinfo source = {
		.ipi_ifindex = (int)association->connection.session->id.interface,
		.ipi_spec_dst = { htonl(association->to.address) }
	};
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(source))];
	} control = { .bytes = { 0 } };
	const struct msghdr datagram = { .msg_name = &client,
					 .msg_namelen = sizeof(client),
					 .msg_iov = (struct iovec[]){ { &header, sizeof(header) },
								      { data, length } },
					 .msg_iovlen = 2,
					 .msg_control = &control,
					 .msg_controllen = sizeof(control) };

	control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(source)),
					   .cmsg_level = SOL_IP,
					   .cmsg_type = IP_PKTINFO };
	memcpy(control.bytes + CMSG_LEN(0), &source, sizeof(source));
	sendmsg(GATEWAY_SOCKET_FD(SOCKET_REPLIES), &datagram, 0);
}

static void on_reply(int fd, short what, void *context)
{
	static char data[UINT16_MAX - sizeof(struct udphdr)];
	struct association *association = context;
	ssize_t n = 0;

	for (int i = 0; i < REPLIES_PER_TURN && (n = recv(fd, data, sizeof(data), 0)) >= 0; i++) {
		association->received += n;
		send_back(association, data, n);
	}
	if (n < 0 && errno != EAGAIN && errno != EMSGSIZE)
		fail(association, errno);
	else
		touch(association);
}

static void send_waiting(struct association *association)
{
	char data[DATAGRAM_LIMIT];
	size_t length;

	while (association->server >= 0 &&
	       evbuffer_remove(association->waiting, &length, sizeof(length)) > 0) {
		evbuffer_remove(association->waiting, data, length);
		send_on(association, data, length);
	}
}

static void on_dialled(void *context, const struct dial_outcome *outcome)
{
	struct association *association = context;
	struct session *session = association->connection.session;
	struct network_event event =
		destination_event(&association->to, outcome->type, outcome->reason);

	dial_free(take_ptr(&association->dial));
	event.address = outcome->address;
	association->start_sent = report(&session->reporter, &event);
	if (outcome->type != NETWORK_ALLOWED) {
		watch_for_ms(association->expiry, REST_MS);
		return;
	}
	association->server = outcome->fd;
	association->peer = outcome->peer;
	association->readable = event_new(session->table->base, outcome->fd, EV_READ | EV_PERSIST,
					  on_reply, association);
	if (!association->readable || event_add(association->readable, NULL) < 0)
		association_free(association);
	else
		send_waiting(association);
}

static struct association *associate(struct session *session, uint16_t source_port,
				     const struct destination *to)
{
	struct association *association = malloc(sizeof(*association));

	if (!association)
		return NULL;
	*association = (struct association){ .to = *to,
					     .source_port = source_port,
					     .server = -1,
					     .waiting = evbuffer_new(),
					     .expiry = evtimer_new(session->table->base, on_expiry,
								   association) };
	session_hold(session, &association->connection, association_free, association);
	association->connection.review = review;
	TAILQ_INSERT_TAIL(&session->associations, association, entry);
	session->association_count++;
	association->dial = dial_start(session, &association->to, on_dialled, association);
	if (!association->dial || !association->waiting || !association->expiry ||
	    watch_for_ms(association->expiry, IDLE_MS) < 0)
		association_free(take_ptr(&association));
	return association;
}

/* UDP has no close, so the quietest makes room for a new one. */
static struct association *find_or_associate(struct session *session, uint16_t source_port,
					     const struct destination *to)
{
	struct association *each;

	TAILQ_FOREACH(each, &session->associations, entry)
		if (each->source_port == source_port && each->to.address == to->address &&
		    each->to.port == to->port)
			return each;

	const char *refusal = destination_refusal(session, to);
	if (!refusal && session->association_count == MAX_ASSOCIATIONS)
		association_free(TAILQ_FIRST(&session->associations));
	if (!refusal && session_may_connect(session))
		return associate(session, source_port, to);

	const struct network_event event =
		destination_event(to, NETWORK_REFUSED, refusal ?: SESSION_TOO_MANY_CONNECTIONS);
	report(&session->reporter, &event);
	return NULL;
}

void datagram_relay(struct session *session, uint16_t source_port, const struct destination *to,
		    const void *data, size_t length)
{
	struct association *association = find_or_associate(session, source_port, to);

	if (!association)
		return;
	if (association->server >= 0) {
		send_on(association, data, length);
	} else if (association->dial && evbuffer_get_length(association->waiting) < MAX_WAITING &&
		   evbuffer_expand(association->waiting, sizeof(length) + length) == 0) {
		evbuffer_add(association->waiting, &length, sizeof(length));
		evbuffer_add(association->waiting, data, length);
	}
}
