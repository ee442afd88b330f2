#include "netns/gateway/refused_packet.h"

#include <libmnl/libmnl.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "netns/gateway/destination.h"

struct attributes {
	const struct nlattr *interface, *packet;
};

static int on_attribute(const struct nlattr *attribute, void *context)
{
	struct attributes *found = context;

	if (mnl_attr_get_type(attribute) == NFULA_PAYLOAD)
		found->packet = attribute;
	else if (mnl_attr_get_type(attribute) == NFULA_IFINDEX_INDEV &&
		 mnl_attr_validate(attribute, MNL_TYPE_U32) == 0)
		found->interface = attribute;
	return MNL_CB_OK;
}

static bool read_transport(const uint8_t *data, size_t length, struct refused_packet *out)
{
	struct tcphdr tcp;
	struct udphdr udp;

	if (out->protocol == IPPROTO_TCP && length >= sizeof(tcp)) {
		memcpy(&tcp, data, sizeof(tcp));
		out->port = ntohs(tcp.th_dport);
		return tcp.th_flags & TH_SYN;
	}
	if (out->protocol == IPPROTO_UDP && length >= sizeof(udp)) {
		memcpy(&udp, data, sizeof(udp));
		out->port = ntohs(udp.uh_dport);
		return true;
	}
	if (out->protocol == IPPROTO_ICMP)
		return length > 0 && data[0] == ICMP_ECHO;
	return out->protocol != IPPROTO_TCP && out->protocol != IPPROTO_UDP;
}

static bool read_ipv4(const uint8_t *data, size_t length, struct refused_packet *out)
{
	struct iphdr ip;

	if (length < sizeof(ip))
		return false;
	memcpy(&ip, data, sizeof(ip));

	size_t header_length = ip.ihl * sizeof(uint32_t);
	if (ip.version != IPVERSION || header_length < sizeof(ip) || header_length > length ||
	    ntohs(ip.frag_off) & IP_OFFMASK)
		return false;
	out->source.address = ntohl(ip.saddr);
	out->destination = ntohl(ip.daddr);
	out->protocol = ip.protocol;
	return read_transport(data + header_length, length - header_length, out);
}

bool refused_packet_parse(const struct nlmsghdr *record, struct refused_packet *out)
{
	struct attributes found = { 0 };

	if (record->nlmsg_type != (NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_PACKET) ||
	    record->nlmsg_len < mnl_nlmsg_size(sizeof(struct nfgenmsg)) ||
	    record->nlmsg_len % MNL_ALIGNTO != 0 ||
	    mnl_attr_parse(record, sizeof(struct nfgenmsg), on_attribute, &found) < 0 ||
	    !found.interface || !found.packet)
		return false;
	*out = (struct refused_packet){ .source.interface =
						ntohl(mnl_attr_get_u32(found.interface)) };
	return read_ipv4(mnl_attr_get_payload(found.packet), mnl_attr_get_payload_len(found.packet),
			 out);
}

static const char *protocol_name(uint8_t protocol)
{
	static const char *const names[UINT8_MAX + 1] = {
		[IPPROTO_TCP] = "tcp", [IPPROTO_UDP] = "udp", [IPPROTO_ICMP] = "icmp"
	};

	return names[protocol] ?: "ip";
}

static const char *refusal_reason(const struct session *session, const struct destination *to,
				  uint8_t protocol)
{
	if (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP)
		return "only TCP and UDP leave a session";
	return destination_refusal(session, to)
		       ?: to->udp ? "the datagram is over 8,183 bytes"
				  : "refused by the packet filter";
}

void refused_packet_report(const struct refused_packet *packet, struct session *session)
{
	struct destination to = destination_of(session, packet->destination, packet->port);

	to.udp = packet->protocol == IPPROTO_UDP;

	struct network_event event = destination_event(
		&to, NETWORK_REFUSED, refusal_reason(session, &to, packet->protocol));
	event.protocol = protocol_name(packet->protocol);
	report(&session->reporter, &event);
}
