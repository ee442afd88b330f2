/*
 * With UDP_SEGMENT one call sends dozens of datagrams, and a veth would pass them on as one packet.
 * The ruleset would then count one against the session's rate, and judge their total size.
 */
#pragma once

#include "netns/netlink.h"

/* Makes a link of that socket's namespace send each datagram by itself. Sets errno. */
MUST_CHECK int offload_split_datagrams(const struct netlink *netlink, const char *link_name);
