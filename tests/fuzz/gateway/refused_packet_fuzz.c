/* The input is the body of an NFLOG record. No byte outside it is read. */
#include <libmnl/libmnl.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "netns/gateway/refused_packet.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE struct nlmsghdr *record = malloc(sizeof(*record) + size);
	struct refused_packet packet;

	*record = (struct nlmsghdr){ .nlmsg_len = sizeof(*record) + size,
				     .nlmsg_type = NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_PACKET };
	memcpy(record + 1, data, size);
	if (refused_packet_parse(record, &packet) && packet.port)
		REQUIRE(packet.protocol == IPPROTO_TCP || packet.protocol == IPPROTO_UDP);
	return 0;
}
