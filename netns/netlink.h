/*
 * A netlink socket and a batch of requests for it. The kernel handles a request inside the call
 * that sends it, so a batch costs one write, needs no acknowledgements and never waits.
 */
#pragma once

#include <libmnl/libmnl.h>

#include "runtime/base/cleanup.h"

/* The most that one request may take. */
#define NETLINK_REQUEST_SIZE (48 * 1024)

struct netlink;

/* Opens a socket in the calling thread's network namespace. Sets errno. */
struct netlink *netlink_open(int protocol);
void netlink_close(struct netlink **netlink);

#define AUTO_NETLINK CLEANUP(netlink_close)

/*
 * Starts a request, which ends where the next starts. `header` is its family's fixed part. A full
 * batch is sent first, and its outcome kept for netlink_commit().
 */
struct nlmsghdr *netlink_request(struct netlink *netlink, uint16_t type, uint16_t flags,
				 const void *header, size_t header_size);

/* The same for nftables, where the batch is a transaction. `type` is an NFT_MSG_*. */
struct nlmsghdr *netlink_nft_request(struct netlink *netlink, uint16_t type, uint16_t flags);

/* Makes the next commit fail, so that code that builds requests need not check each step. */
void netlink_fail(struct netlink *netlink, int errnum);

/* Sends the batch and discards the replies. Sets errno to the first failure. */
MUST_CHECK int netlink_commit(struct netlink *netlink);

/* Another descriptor for the socket. */
MUST_CHECK int netlink_duplicate_fd(const struct netlink *netlink);
