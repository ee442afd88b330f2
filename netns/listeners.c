#include "netns/listeners.h"

#include <linux/filter.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>
#include <netinet/tcp.h>
#include <string.h>

#include "netns/layout.h"
#include "netns/netlink.h"
#include "netns/tcp_socket.h"

#define RECEIVE_BUFFER (4 * 1024 * 1024)

/* The longest IPv4 header, and a TCP header. */
#define LOGGED_BYTES 80

static const struct listener {
	int type;
	uint32_t address;
	uint16_t port;
	int transparent;
} listeners[] = {
	[SOCKET_DNS_UDP] = { SOCK_DGRAM, GATEWAY_ADDRESS, DNS_PORT, false },
	[SOCKET_DNS_TCP] = { SOCK_STREAM, GATEWAY_ADDRESS, DNS_PORT, false },
	[SOCKET_RELAY] = { SOCK_STREAM, INADDR_LOOPBACK, RELAY_PORT, true },
	[SOCKET_RESPONDER] = { SOCK_STREAM, INADDR_LOOPBACK, RESPONDER_PORT, true },
	[SOCKET_DATAGRAMS] = { SOCK_DGRAM, INADDR_LOOPBACK, RELAY_PORT, true },
};

/* Every session shares it. Only the host's real root may pass net.core.rmem_max. */
static void enlarge_buffer(int fd)
{
	int size = RECEIVE_BUFFER;

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) < 0)
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
}

static int listen_to_sessions(int fd)
{
	/* A veth has no bottleneck to find, so pacing as BBR does only costs time. */
	setsockopt(fd, SOL_TCP, TCP_CONGESTION, "reno", strlen("reno"));
	return tcp_socket_tune(fd) < 0 ? -1 : listen(fd, SOMAXCONN);
}

static int open_listener(const struct listener *listener)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(listener->port),
				       .sin_addr = { htonl(listener->address) } };
	AUTO_CLOSE int fd = socket(AF_INET, listener->type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 ||
	    setsockopt(fd, SOL_IP, IP_TRANSPARENT, &listener->transparent, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_IP, IP_PKTINFO, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_IP, IP_RECVORIGDSTADDR,
		       &(int){ listener->type == SOCK_DGRAM && listener->transparent },
		       sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	if (listener->type == SOCK_DGRAM)
		enlarge_buffer(fd);
	else if (listen_to_sessions(fd) < 0)
		return -1;
	return take_fd(&fd);
}

/*
 * A reply must come from the address and port that the session sent to, and the gateway cannot make
 * a socket here for each. This one only sends, and only UDP, to where this namespace has routes.
 */
static int open_replies(void)
{
	struct sock_filter receive_nothing = BPF_STMT(BPF_RET | BPF_K, 0);
	const struct sock_fprog filter = { 1, &receive_nothing };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, IPPROTO_UDP);

	if (fd < 0 || setsockopt(fd, SOL_IP, IP_TRANSPARENT, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_LOCK_FILTER, &(int){ 1 }, sizeof(int)) < 0)
		return -1;
	return take_fd(&fd);
}

/* The kernel checks each sender's privileges, so the gateway can only read from this socket. */
static int open_refusal_log(void)
{
	const struct nfgenmsg header = { .res_id = htons(REFUSAL_LOG_GROUP) };
	const struct nfulnl_msg_config_cmd command = { NFULNL_CFG_CMD_BIND };
	const struct nfulnl_msg_config_mode mode = { .copy_range = htonl(LOGGED_BYTES),
						     .copy_mode = NFULNL_COPY_PACKET };
	AUTO_NETLINK struct netlink *netlink = netlink_open(NETLINK_NETFILTER);

	if (!netlink)
		return -1;

	struct nlmsghdr *request = netlink_request(
		netlink, NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_CONFIG, 0, &header, sizeof(header));
	mnl_attr_put(request, NFULA_CFG_CMD, sizeof(command), &command);
	mnl_attr_put(request, NFULA_CFG_MODE, sizeof(mode), &mode);
	if (netlink_commit(netlink) < 0)
		return -1;

	int fd = netlink_duplicate_fd(netlink);
	if (fd >= 0)
		enlarge_buffer(fd);
	return fd;
}

int listeners_open(int sockets[SOCKET_COUNT], struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(listeners); i++) {
		sockets[i] = open_listener(&listeners[i]);
		if (sockets[i] < 0)
			return error_sys(err, "cannot listen on port %u in the gateway namespace",
					 listeners[i].port);
	}
	sockets[SOCKET_REPLIES] = open_replies();
	if (sockets[SOCKET_REPLIES] < 0) {
		error_sys(err, "cannot open a raw socket in the gateway namespace");
		return error_remedy(err, "run with CAP_NET_RAW");
	}
	sockets[SOCKET_REFUSAL_LOG] = open_refusal_log();
	if (sockets[SOCKET_REFUSAL_LOG] < 0) {
		error_sys(err, "cannot receive the log of refused packets");
		return error_remedy(err, "load the kernel module: modprobe nfnetlink_log");
	}
	return 0;
}
