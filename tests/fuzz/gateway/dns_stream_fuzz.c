/*
 * The input is what a session sends to the resolver over TCP, after a byte for the size of a piece.
 * The manager accepts all that it is asked, each reply is whole, and nothing is held afterwards.
 */
#include <event2/event.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "netns/gateway/dns_message.h"
#include "netns/gateway/dns_stream.h"
#include "netns/gateway/resolver.h"
#include "tests/fuzz/target.h"

#define DNS_HEADER_SIZE 12
#define IS_REPLY 0x80

static struct session_table table = { .spare_connections = 2 };
static int manager_fd;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	int pair[2];

	signal(SIGPIPE, SIG_IGN);
	REQUIRE(message_pair(pair) == 0);
	manager_fd = pair[1];
	table.base = event_base_new();
	table.manager =
		gateway_channel_new(table.base, &(struct gateway_channel_options){ .fd = pair[0] });
	REQUIRE(table.manager && report_debts_init(&table.debts, table.base, table.manager) == 0);
	return 0;
}

/* A name that starts with 'x' gets no address, and one with 'w' has to wait for ever. */
static bool play_manager(struct session *session)
{
	union gateway_payload payload;
	struct message message = { .payload = &payload, .length = sizeof(payload) };
	const char *name = payload.name.name;

	if (message_receive(manager_fd, &message, MSG_DONTWAIT) <= 0)
		return false;
	REQUIRE(protocol_distrust(&message));
	if (message.type != GATEWAY_LOOKUP || *name == 'w')
		return true;

	uint32_t address = *name == 'x' ? 0 : synthetic_next(&session->names, false);
	REQUIRE(!address || session_set_name(session, name, address) == 0);
	resolver_learn(session, name, address);
	return true;
}

static void settle(struct session *session)
{
	do
		event_base_loop(table.base, EVLOOP_NONBLOCK);
	while (play_manager(session));
}

static void require_replies(int fd)
{
	uint8_t reply[DNS_MAX_REPLY];

	for (uint16_t prefix; read(fd, &prefix, sizeof(prefix)) > 0;) {
		ssize_t length = ntohs(prefix);

		REQUIRE(length >= DNS_HEADER_SIZE && length <= DNS_MAX_REPLY);
		REQUIRE(read(fd, reply, length) == length && reply[2] & IS_REPLY);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct gateway_attach attach = { .link = { SESSION_NETWORK + 1, 1 },
					       .synthetic = { IPV4(198, 18, 0, 0), 15 } };
	int pair[2];

	REQUIRE(session_add(&table, &attach, allowlist_new()) == 0);
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);

	AUTO_CLOSE int fd = pair[0];
	struct session *session = session_find(&table, attach.link);

	dns_stream_start(session, pair[1]);
	for (size_t at = 1; at < size && write(fd, data + at, MIN(size - at, data[0] + 1U)) > 0;
	     at += data[0] + 1U) {
		settle(session);
		require_replies(fd);
	}
	shutdown(fd, SHUT_WR);
	settle(session);
	require_replies(fd);
	REQUIRE(session->connection_count == 0 || session->question_count > 0);
	resolver_forget_all(session);
	session_remove(session);
	REQUIRE(table.spare_connections == 2);
	return 0;
}
