#include "netns/netlink.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink.h>
#include <stddef.h>
#include <string.h>

/* A batch is sent once it passes this, and so always fits a stock socket buffer. */
#define BATCH_SIZE (32 * 1024)

struct netlink {
	struct mnl_socket *socket;
	struct nlmsghdr *last; /* NULL while the batch is empty */
	bool in_transaction;
	int failure;
	_Alignas(struct nlmsghdr) char batch[BATCH_SIZE + NETLINK_REQUEST_SIZE + 64];
};

struct netlink *netlink_open(int protocol)
{
	struct netlink *netlink = malloc(sizeof(*netlink));
	int on = 1;

	if (!netlink)
		return NULL;
	memset(netlink, 0, offsetof(struct netlink, batch));
	netlink->socket = mnl_socket_open2(protocol, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (!netlink->socket || mnl_socket_bind(netlink->socket, 0, MNL_SOCKET_AUTOPID) < 0 ||
	    mnl_socket_setsockopt(netlink->socket, NETLINK_CAP_ACK, &on, sizeof(on)) < 0)
		netlink_close(&netlink);
	return netlink;
}

void netlink_close(struct netlink **netlink)
{
	int saved = errno;

	if (*netlink && (*netlink)->socket)
		mnl_socket_close((*netlink)->socket);
	free(take_ptr(netlink));
	errno = saved;
}

void netlink_fail(struct netlink *netlink, int errnum)
{
	if (!netlink->failure)
		netlink->failure = errnum;
}

static size_t batch_length(const struct netlink *netlink)
{
	return netlink->last ? (char *)mnl_nlmsg_get_payload_tail(netlink->last) - netlink->batch
			     : 0;
}

static struct nlmsghdr *append(struct netlink *netlink, uint16_t type, uint16_t flags,
			       const void *header, size_t header_size)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(netlink->batch + batch_length(netlink));

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	memcpy(mnl_nlmsg_put_extra_header(request, header_size), header, header_size);
	netlink->last = request;
	return request;
}

static void mark_transaction(struct netlink *netlink, uint16_t type)
{
	struct nfgenmsg header = { .res_id = htons(NFNL_SUBSYS_NFTABLES) };

	append(netlink, type, 0, &header, sizeof(header));
	netlink->in_transaction = type == NFNL_MSG_BATCH_BEGIN;
}

/* Each error comes in a datagram of its own; other replies are cut short and ignored. */
static void collect_errors(struct netlink *netlink)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr error;
	} reply;
	ssize_t n;

	while ((n = recv(mnl_socket_get_fd(netlink->socket), &reply, sizeof(reply), 0)) >= 0 ||
	       errno == ENOBUFS) {
		if (n < 0)
			netlink_fail(netlink, ENOBUFS);
		else if (n == sizeof(reply) && reply.header.nlmsg_type == NLMSG_ERROR)
			netlink_fail(netlink, -reply.error.error);
	}
}

static void send_batch(struct netlink *netlink)
{
	if (netlink->in_transaction)
		mark_transaction(netlink, NFNL_MSG_BATCH_END);
	if (netlink->last && !netlink->failure) {
		if (mnl_socket_sendto(netlink->socket, netlink->batch, batch_length(netlink)) < 0)
			netlink_fail(netlink, errno);
		collect_errors(netlink);
	}
	netlink->last = NULL;
}

struct nlmsghdr *netlink_request(struct netlink *netlink, uint16_t type, uint16_t flags,
				 const void *header, size_t header_size)
{
	if (batch_length(netlink) > BATCH_SIZE)
		send_batch(netlink);
	return append(netlink, type, flags, header, header_size);
}

struct nlmsghdr *netlink_nft_request(struct netlink *netlink, uint16_t type, uint16_t flags)
{
	struct nfgenmsg header = { .nfgen_family = NFPROTO_INET };

	if (batch_length(netlink) > BATCH_SIZE)
		send_batch(netlink);
	if (!netlink->in_transaction)
		mark_transaction(netlink, NFNL_MSG_BATCH_BEGIN);
	return append(netlink, NFNL_SUBSYS_NFTABLES << 8 | type, flags, &header, sizeof(header));
}

int netlink_commit(struct netlink *netlink)
{
	send_batch(netlink);
	errno = netlink->failure;
	netlink->failure = 0;
	return errno ? -1 : 0;
}

int netlink_duplicate_fd(const struct netlink *netlink)
{
	return fcntl(mnl_socket_get_fd(netlink->socket), F_DUPFD_CLOEXEC, 0);
}
