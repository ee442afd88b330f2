#include "netns/veth.h"

#include <arpa/inet.h>
#include <linux/if.h>
#include <linux/if_ether.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>

#include "netns/layout.h"
#include "netns/offload.h"

#define LOOPBACK_INDEX 1

/* It must differ from the other end's, or the kernel puts off noticing the carrier for a second. */
#define ETH0_INDEX 100

/*
 * One byte short of what IPv6 requires, so the kernel never sets IPv6 up on either end, while ::1
 * works as usual. Speed does not suffer, since a veth passes 64 KiB segments whole.
 */
#define MTU 1279

/* With one address on both ends and no ARP, sessions use none of the host's neighbour entries. */
static const uint8_t hardware_address[ETH_ALEN] = { 0x02, 0, 0, 0, 0, 0x01 };

static struct nlmsghdr *link_request(struct netlink *netlink, uint16_t type, uint16_t flags,
				     uint32_t index, unsigned link_flags)
{
	struct ifinfomsg link = { .ifi_index = index,
				  .ifi_flags = link_flags,
				  .ifi_change = link_flags };

	return netlink_request(netlink, type, flags, &link, sizeof(link));
}

static void add_address(struct netlink *netlink, uint32_t index, uint32_t address)
{
	struct ifaddrmsg header = { .ifa_family = AF_INET,
				    .ifa_prefixlen = 32,
				    .ifa_index = index };
	struct nlmsghdr *request =
		netlink_request(netlink, RTM_NEWADDR, NLM_F_CREATE, &header, sizeof(header));

	mnl_attr_put_u32(request, IFA_LOCAL, htonl(address));
}

static struct nlmsghdr *add_route(struct netlink *netlink, uint32_t index, struct rtmsg route)
{
	route.rtm_family = AF_INET;
	route.rtm_table = RT_TABLE_MAIN;
	route.rtm_protocol = RTPROT_STATIC;

	struct nlmsghdr *request = netlink_request(
		netlink, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, &route, sizeof(route));
	mnl_attr_put_u32(request, RTA_OIF, index);
	return request;
}

int veth_prepare_gateway(struct netlink *gateway, struct error *err)
{
	link_request(gateway, RTM_SETLINK, 0, LOOPBACK_INDEX, IFF_UP);
	add_address(gateway, LOOPBACK_INDEX, GATEWAY_ADDRESS);
	add_route(gateway, LOOPBACK_INDEX,
		  (struct rtmsg){ .rtm_type = RTN_LOCAL, .rtm_scope = RT_SCOPE_HOST });
	if (netlink_commit(gateway) < 0)
		return error_sys(err, "cannot set up the gateway namespace's routes");
	return 0;
}

static void describe_end(struct nlmsghdr *request, const char *name)
{
	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	mnl_attr_put(request, IFLA_ADDRESS, sizeof(hardware_address), hardware_address);
	mnl_attr_put_u32(request, IFLA_MTU, MTU);

	/* The default is a queue per processor, which veth then shrinks, waiting for RCU. */
	mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, 1);
	mnl_attr_put_u32(request, IFLA_NUM_RX_QUEUES, 1);
}

static int add_pair(const struct veth *veth)
{
	struct nlmsghdr *request =
		link_request(veth->gateway, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, veth->index,
			     IFF_UP | IFF_NOARP);
	char name[IFNAMSIZ];

	snprintf(name, sizeof(name), "s%u", veth->index);
	describe_end(request, name);

	struct nlattr *info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, "veth");
	struct nlattr *data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	struct nlattr *peer = mnl_attr_nest_start(request, VETH_INFO_PEER);
	struct ifinfomsg *eth0 = mnl_nlmsg_put_extra_header(request, sizeof(*eth0));

	eth0->ifi_index = ETH0_INDEX;
	describe_end(request, "eth0");
	mnl_attr_put_u32(request, IFLA_NET_NS_FD, veth->netns_fd);
	mnl_attr_nest_end(request, peer);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
	return netlink_commit(veth->gateway);
}

/* An earlier manager's namespace, and with it the session's eth0, ends some time after it. */
static int replace_pair(const struct veth *veth)
{
	if (add_pair(veth) == 0)
		return 0;
	if (errno != EEXIST && errno != EBUSY)
		return -1;
	link_request(veth->session, RTM_DELLINK, 0, ETH0_INDEX, 0);
	if (netlink_commit(veth->session) < 0 && errno != ENODEV)
		return -1;
	return add_pair(veth);
}

/* Asking about a link makes the kernel act on its carrier now; until then it drops packets. */
static int settle(struct netlink *netlink, uint32_t index)
{
	mnl_attr_put_u32(link_request(netlink, RTM_GETLINK, 0, index, 0), IFLA_EXT_MASK,
			 RTEXT_FILTER_SKIP_STATS);
	return netlink_commit(netlink);
}

static int configure_session(const struct veth *veth)
{
	const struct rtmsg by_default = { .rtm_type = RTN_UNICAST, .rtm_flags = RTNH_F_ONLINK };

	link_request(veth->session, RTM_SETLINK, 0, LOOPBACK_INDEX, IFF_UP);
	link_request(veth->session, RTM_SETLINK, 0, ETH0_INDEX, IFF_UP | IFF_NOARP);
	add_address(veth->session, ETH0_INDEX, veth->address);
	mnl_attr_put_u32(add_route(veth->session, ETH0_INDEX, by_default), RTA_GATEWAY,
			 htonl(GATEWAY_ADDRESS));
	return settle(veth->session, ETH0_INDEX);
}

static int configure_gateway(const struct veth *veth)
{
	const struct rtmsg to_session = { .rtm_type = RTN_UNICAST,
					  .rtm_scope = RT_SCOPE_LINK,
					  .rtm_dst_len = 32 };

	mnl_attr_put_u32(add_route(veth->gateway, veth->index, to_session), RTA_DST,
			 htonl(veth->address));
	return settle(veth->gateway, veth->index);
}

int veth_create(const struct veth *veth, struct error *err)
{
	if (replace_pair(veth) < 0) {
		error_sys(err, "cannot make the session's veth pair");
		if (err->errnum != EOPNOTSUPP)
			return -1;
		err->code = ERROR_UNSUPPORTED;
		return error_remedy(err, "load the kernel module: modprobe veth");
	}
	if (offload_split_datagrams(veth->session, "eth0") < 0 || configure_session(veth) < 0)
		return error_sys(err, "cannot set up the session's eth0");
	if (configure_gateway(veth) < 0)
		return error_sys(err, "cannot add the route to the session");
	return 0;
}
