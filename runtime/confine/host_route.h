/*
 * Whether an address is the host's own. The kernel's routing is asked each time, so an address
 * added a moment ago counts, and so does a whole range that is routed locally. No packet is sent.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "runtime/base/error.h"

/* Opens the process's one routing socket, which seccomp would later refuse. */
MUST_CHECK int host_route_open(struct error *err);

/* Also true if NAT64 or 6to4 would bring it back to the host, and in doubt. */
bool host_route_is_local(const struct in6_addr *address);
