#include "netns/gateway/refused_packet.h"

#include <libmnl/libmnl.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "tests/unit/claims.h"

#define IP(first, fragment, protocol)                                                              \
	first "\0\0\0\0\0" fragment "\x40" protocol "\0\0\xa9\xfe\x40\1\xcb\0\x71\x0b"
#define WHOLE "\x40\0"
#define TCP(flags) "\x80\0\1\xbb\0\0\0\0\0\0\0\0\x50" flags "\0\0\0\0\0\0"
#define UDP "\x80\0\0\x35\0\x08\0\0"
#define NO_ATTEMPT (-1)

static bool parse(const char *packet, size_t length, struct refused_packet *out)
{
	_Alignas(struct nlmsghdr) char buffer[256];
	struct nlmsghdr *record = mnl_nlmsg_put_header(buffer);

	record->nlmsg_type = NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_PACKET;
	mnl_nlmsg_put_extra_header(record, sizeof(struct nfgenmsg));
	mnl_attr_put_u32(record, NFULA_IFINDEX_INDEV, htonl(1000));
	mnl_attr_put(record, NFULA_PAYLOAD, length, packet);
	return refused_packet_parse(record, out);
}

static void finds_attempts_and_their_ports(void **state)
{
	static const struct {
		const char *claim, *packet;
		size_t length;
		int port;
	} rows[] = {
		{ "a SYN", BYTES(IP("\x45", WHOLE, "\6") TCP("\2")), 443 },
		{ "after IP options", BYTES(IP("\x46", WHOLE, "\6") "\1\1\1\1" TCP("\2")), 443 },
		{ "a datagram", BYTES(IP("\x45", WHOLE, "\x11") UDP), 53 },
		{ "a ping", BYTES(IP("\x45", WHOLE, "\1") "\x08\0"), 0 },
		{ "another protocol", BYTES(IP("\x45", WHOLE, "\x84")), 0 },
		{ "a stale ACK", BYTES(IP("\x45", WHOLE, "\6") TCP("\x10")), NO_ATTEMPT },
		{ "port unreachable", BYTES(IP("\x45", WHOLE, "\1") "\3\3"), NO_ATTEMPT },
		{ "a later fragment", BYTES(IP("\x45", "\0\1", "\x11") UDP), NO_ATTEMPT },
		{ "a cut TCP header", BYTES(IP("\x45", WHOLE, "\6") UDP), NO_ATTEMPT },
		{ "a header past the end", BYTES(IP("\x4f", WHOLE, "\x11") UDP), NO_ATTEMPT },
		{ "a header too short", BYTES(IP("\x41", WHOLE, "\x11") UDP), NO_ATTEMPT },
		{ "not IPv4", BYTES(IP("\x65", WHOLE, "\x11") UDP), NO_ATTEMPT },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct refused_packet packet;
		bool attempt = parse(rows[i].packet, rows[i].length, &packet);

		assert_claim(rows[i].claim, (attempt ? packet.port : NO_ATTEMPT) == rows[i].port);
		if (!attempt)
			continue;
		assert_int_equal(packet.source.interface, 1000);
		assert_int_equal(packet.source.address, SESSION_NETWORK + 1);
		assert_int_equal(packet.destination, IPV4(203, 0, 113, 11));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(finds_attempts_and_their_ports) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
