/*
 * The kernel's part of the network: the gateway namespace with its routes, table and listeners.
 * The namespace has no name and no process in it. These descriptors are all that keeps it alive.
 */
#pragma once

#include "netns/layout.h"
#include "netns/netlink.h"
#include "netns/protocol.h"

struct fabric {
	int namespace_fd; /* lets an operator look inside, with nsenter */
	struct netlink *routes;
	struct netlink *nftables;
	int sockets[SOCKET_COUNT];
	uint32_t last_interface;
};

/* On failure nothing is left to close. */
MUST_CHECK int fabric_open(struct fabric *fabric, struct subnet synthetic, struct error *err);
void fabric_close(struct fabric *fabric);

/* Gives a session its eth0. Returns the index of the other end. Nothing passes without elements. */
MUST_CHECK int fabric_connect(struct fabric *fabric, int netns_fd, uint32_t address,
			      struct error *err);

/* Returns a network namespace with nothing in it. */
MUST_CHECK int fabric_new_namespace(struct error *err);
