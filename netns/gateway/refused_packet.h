/* A packet that the ruleset refused, from NFLOG's record of it to its event. */
#pragma once

#include <linux/netlink.h>

#include "netns/protocol.h"

struct session;

struct refused_packet {
	struct link_id source;
	uint32_t destination;
	uint8_t protocol;
	uint16_t port; /* 0 unless it is TCP or UDP */
};

/*
 * `record` is a whole netlink message. Returns false unless it shows an attempt to reach something:
 * the later segments of a connection that is gone are none, nor are a kernel's own ICMP errors.
 */
MUST_CHECK bool refused_packet_parse(const struct nlmsghdr *record, struct refused_packet *out);

void refused_packet_report(const struct refused_packet *packet, struct session *session);
