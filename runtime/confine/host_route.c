#include "runtime/confine/host_route.h"

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>

#include "runtime/base/embedded_address.h"

#define BUFFER_SIZE 4096

static struct mnl_socket *routing;
static uint32_t sequence;

int host_route_open(struct error *err)
{
	routing = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (!routing || mnl_socket_bind(routing, 0, MNL_SOCKET_AUTOPID) < 0)
		return error_sys(err, "cannot open a routing socket");
	return 0;
}

static int ask(void *buffer, const struct in6_addr *address)
{
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(address);
	size_t size = ipv4 ? sizeof(struct in_addr) : sizeof(*address);
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct rtmsg *route = mnl_nlmsg_put_extra_header(request, sizeof(*route));

	request->nlmsg_type = RTM_GETROUTE;
	request->nlmsg_flags = NLM_F_REQUEST;
	request->nlmsg_seq = ++sequence;
	route->rtm_family = ipv4 ? AF_INET : AF_INET6;
	route->rtm_dst_len = size * 8;
	mnl_attr_put(request, RTA_DST, size, address->s6_addr + sizeof(*address) - size);
	return mnl_socket_sendto(routing, request, request->nlmsg_len) < 0 ? -1 : 0;
}

static int on_route(const struct nlmsghdr *reply, void *is_local)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(reply);

	*(bool *)is_local = route->rtm_type != RTN_UNICAST;
	return MNL_CB_STOP;
}

/* No route, or one of the types unreachable, prohibit and blackhole; or no IPv6 at all. */
static bool means_no_route(int errnum)
{
	return errnum == ENETUNREACH || errnum == EHOSTUNREACH || errnum == EACCES ||
	       errnum == EINVAL || errnum == EOPNOTSUPP;
}

static bool is_routed_locally(const struct in6_addr *address)
{
	_Alignas(struct nlmsghdr) char buffer[BUFFER_SIZE];
	bool is_local = true;
	ssize_t n;

	/* The kernel has answered by the time that the request is sent. */
	if (ask(buffer, address) < 0 ||
	    (n = mnl_socket_recvfrom(routing, buffer, sizeof(buffer))) < 0)
		return true;
	if (mnl_cb_run(buffer, n, sequence, 0, on_route, &is_local) < 0)
		return !means_no_route(errno);
	return is_local;
}

bool host_route_is_local(const struct in6_addr *address)
{
	uint32_t ipv4;

	if (is_routed_locally(address))
		return true;
	if (IN6_IS_ADDR_V4MAPPED(address) || !address_embedded(address, &ipv4))
		return false;

	const struct in6_addr inside = address_from_ipv4(ipv4);

	return is_routed_locally(&inside);
}
