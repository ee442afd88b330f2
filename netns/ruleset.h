/* The one nftables table. Its rules never change; sessions come and go as set elements. */
#pragma once

#include "netns/layout.h"
#include "netns/netlink.h"
#include "runtime/base/error.h"

/* The table belongs to `nftables`: no other socket can change or flush it, and it ends with it. */
MUST_CHECK int ruleset_install(struct netlink *nftables, struct subnet synthetic,
			       struct error *err);
