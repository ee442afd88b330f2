/* Links, addresses and routes, on both sides of a session's veth pair. */
#pragma once

#include "netns/netlink.h"
#include "runtime/base/error.h"

/* Interface indexes in the gateway namespace start here, clear of any that the kernel makes. */
#define VETH_FIRST_INDEX 1000

struct veth {
	struct netlink *gateway; /* NETLINK_ROUTE, in the gateway namespace */
	struct netlink *session; /* the same, in the session's */
	int netns_fd;            /* the session's */
	uint32_t index;          /* of the gateway's end; never used before */
	uint32_t address;        /* the session's */
};

/* Makes every address but the sessions' local to the gateway namespace, as tproxy needs. */
MUST_CHECK int veth_prepare_gateway(struct netlink *gateway, struct error *err);

/* Replaces any eth0 that the session has. The pair lasts until either namespace ends. */
MUST_CHECK int veth_create(const struct veth *veth, struct error *err);
