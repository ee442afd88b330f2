#include "netns/gateway/intake.h"

#include <libmnl/libmnl.h>
#include <limits.h>
#include <string.h>

#include "netns/gateway/datagram.h"
#include "netns/gateway/dns_stream.h"
#include "netns/gateway/hold.h"
#include "netns/gateway/refused_packet.h"
#include "netns/gateway/relay.h"
#include "netns/gateway/resolver.h"
#include "netns/gateway/responder.h"
#include "netns/watch.h"
#include "runtime/base/log.h"

/* Generous, so that a flood is moved out of the shared queues, and into its own session's. */
#define PER_TURN 256
#define PER_DRAIN 8192 /* more than a socket holds, yet a flood cannot keep a drain going */
#define PAUSE_MS 100
#define LOG_DATAGRAM_SIZE 8192

#define ARRIVAL_SPACE CMSG_SPACE(sizeof(struct in_pktinfo))

/* IP_PKTINFO, and for relayed UDP then IP_ORIGDSTADDR. */
union packet_info {
	struct cmsghdr header;
	char bytes[ARRIVAL_SPACE + CMSG_SPACE(sizeof(struct sockaddr_in))];
};

/* A session can send before the message that attaches it has been read. */
static struct session *find_session(const struct intake *intake, struct link_id id)
{
	if (!session_find(intake->sessions, id))
		gateway_channel_receive(intake->sessions->manager, UINT_MAX);
	return session_find(intake->sessions, id);
}

static struct session *find_sender(const struct intake *intake, const struct sockaddr_in *peer,
				   const union packet_info *info)
{
	struct in_pktinfo arrival;

	if (info->header.cmsg_level != SOL_IP || info->header.cmsg_type != IP_PKTINFO)
		return NULL;
	memcpy(&arrival, info->bytes + CMSG_LEN(0), sizeof(arrival));
	return find_session(intake,
			    (struct link_id){ ntohl(peer->sin_addr.s_addr), arrival.ipi_ifindex });
}

static void send_datagram(const struct session *session, const struct asker *asker,
			  const uint8_t *data, size_t length)
{
	const struct sockaddr_in peer = { .sin_family = AF_INET,
					  .sin_port = htons(asker->port),
					  .sin_addr = { htonl(session->id.address) } };

	if (length)
		sendto(GATEWAY_SOCKET_FD(SOCKET_DNS_UDP), data, length, 0,
		       (const struct sockaddr *)&peer, sizeof(peer));
}

static void deliver_query(const struct envelope *envelope, const uint8_t *data)
{
	resolver_ask(envelope->session,
		     &(struct asker){ .reply = send_datagram, .port = envelope->source_port }, data,
		     envelope->length);
}

static void deliver_datagram(const struct envelope *envelope, const uint8_t *data)
{
	struct destination to =
		destination_of(envelope->session, envelope->address, envelope->port);

	to.udp = true;
	datagram_relay(envelope->session, envelope->source_port, &to, data, envelope->length);
}

static bool read_destination(const union packet_info *info, struct envelope *envelope)
{
	struct cmsghdr second;
	struct sockaddr_in original;

	memcpy(&second, info->bytes + ARRIVAL_SPACE, sizeof(second));
	memcpy(&original, info->bytes + ARRIVAL_SPACE + CMSG_LEN(0), sizeof(original));
	envelope->address = ntohl(original.sin_addr.s_addr);
	envelope->port = ntohs(original.sin_port);
	return second.cmsg_level == SOL_IP && second.cmsg_type == IP_ORIGDSTADDR;
}

/* The ruleset passes none that is longer than the buffer. */
static bool take_datagram(struct intake *intake, enum gateway_socket socket)
{
	uint8_t data[DATAGRAM_LIMIT];
	struct sockaddr_in peer;
	union packet_info info = { .bytes = { 0 } };
	struct msghdr datagram = { .msg_name = &peer,
				   .msg_namelen = sizeof(peer),
				   .msg_iov = &(struct iovec){ data, sizeof(data) },
				   .msg_iovlen = 1,
				   .msg_control = &info,
				   .msg_controllen = sizeof(info) };
	ssize_t n = recvmsg(GATEWAY_SOCKET_FD(socket), &datagram, 0);
	struct session *session = n < 0 ? NULL : find_sender(intake, &peer, &info);

	if (!session)
		return n >= 0;

	bool is_query = socket == SOCKET_DNS_UDP;
	struct envelope envelope = { .deliver = is_query ? deliver_query : deliver_datagram,
				     .session = session,
				     .source_port = ntohs(peer.sin_port),
				     .length = n };
	if (is_query || read_destination(&info, &envelope))
		inbox_put(&intake->sessions->inboxes,
			  is_query ? &session->queries : &session->datagrams, &envelope, data);
	return true;
}

/* Out of descriptors, a listener stays readable, and would keep the loop spinning. */
static void pause_listener(struct intake *intake, enum gateway_socket socket)
{
	if (watch_for_ms(intake->resume, PAUSE_MS) == 0)
		event_del(intake->sockets[socket]);
}

static void admit(struct session *session, enum gateway_socket socket, int fd,
		  const struct destination *to)
{
	if (!session_may_connect(session)) {
		const struct network_event refusal =
			destination_event(to, NETWORK_REFUSED, SESSION_TOO_MANY_CONNECTIONS);

		report(&session->reporter, &refusal);
		close(fd);
	} else if (socket == SOCKET_DNS_TCP) {
		dns_stream_start(session, fd);
	} else if (socket == SOCKET_RELAY && destination_may_ask(session, to)) {
		hold_start(session, fd, to);
	} else if (socket == SOCKET_RELAY) {
		relay_start(session, fd, to);
	} else {
		responder_start(session, fd, to);
	}
}

/* Under tproxy, a socket's own address is the one that the client asked for. */
static bool take_connection(struct intake *intake, enum gateway_socket socket)
{
	struct sockaddr_in peer = { 0 }, own = { 0 };
	union packet_info info = { .bytes = { 0 } };
	AUTO_CLOSE int fd = accept4(GATEWAY_SOCKET_FD(socket), (struct sockaddr *)&peer,
				    &(socklen_t){ sizeof(peer) }, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		pause_listener(intake, socket);
	if (fd < 0)
		return false;
	if (getsockname(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) }) < 0 ||
	    getsockopt(fd, SOL_IP, IP_PKTOPTIONS, &info, &(socklen_t){ sizeof(info) }) < 0)
		return true;

	struct session *session = find_sender(intake, &peer, &info);
	if (session) {
		const struct destination to =
			destination_of(session, ntohl(own.sin_addr.s_addr), ntohs(own.sin_port));

		admit(session, socket, take_fd(&fd), &to);
	}
	return true;
}

static bool take_refusals(struct intake *intake, enum gateway_socket socket)
{
	_Alignas(struct nlmsghdr) char datagram[LOG_DATAGRAM_SIZE];
	int left = recv(GATEWAY_SOCKET_FD(socket), datagram, sizeof(datagram), 0);

	if (left < 0 && errno == ENOBUFS) {
		log_line("the log of refused packets overflowed; some have no event");
		return true;
	}
	if (left < 0)
		return false;
	for (const struct nlmsghdr *record = (void *)datagram; mnl_nlmsg_ok(record, left);
	     record = mnl_nlmsg_next(record, &left)) {
		struct refused_packet packet;
		struct session *session = refused_packet_parse(record, &packet)
						  ? find_session(intake, packet.source)
						  : NULL;

		if (session)
			refused_packet_report(&packet, session);
	}
	return true;
}

/* Each takes one item, and returns whether there may be more. */
static bool (*const takers[INTAKE_SOCKETS])(struct intake *intake, enum gateway_socket socket) = {
	[SOCKET_DNS_UDP] = take_datagram,     [SOCKET_DATAGRAMS] = take_datagram,
	[SOCKET_DNS_TCP] = take_connection,   [SOCKET_RELAY] = take_connection,
	[SOCKET_RESPONDER] = take_connection, [SOCKET_REFUSAL_LOG] = take_refusals,
};

static void take(struct intake *intake, enum gateway_socket socket, unsigned most)
{
	while (most-- && takers[socket](intake, socket))
		;
}

static void on_readable(int fd, short what, void *intake)
{
	take(intake, fd - GATEWAY_SOCKET_FD(0), PER_TURN);
}

void intake_drain(struct intake *intake)
{
	for (enum gateway_socket socket = 0; socket < INTAKE_SOCKETS; socket++)
		if (intake->sockets[socket])
			take(intake, socket, PER_DRAIN);
	inbox_round_finish(&intake->sessions->inboxes);
}

static int watch_all(struct intake *intake)
{
	for (size_t i = 0; i < INTAKE_SOCKETS; i++)
		if (!intake->sockets[i] || event_add(intake->sockets[i], NULL) < 0)
			return -1;
	return 0;
}

static void on_resume(int fd, short what, void *context)
{
	struct intake *intake = context;

	if (watch_all(intake) < 0)
		watch_for_ms(intake->resume, PAUSE_MS);
}

int intake_start(struct intake *intake, struct session_table *sessions)
{
	intake->sessions = sessions;
	intake->resume = evtimer_new(sessions->base, on_resume, intake);
	for (int i = 0; i < INTAKE_SOCKETS; i++)
		intake->sockets[i] = event_new(sessions->base, GATEWAY_SOCKET_FD(i),
					       EV_READ | EV_PERSIST, on_readable, intake);
	return intake->resume ? watch_all(intake) : -1;
}
