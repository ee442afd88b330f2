/*
 * One list over all nodes, with no node calling another. The proxy names the nodes in a header, and
 * routes each page by the node at the start of its cursor. A node's last page leads to the next
 * node. Whoever gets the page of a node that is down says so in `unavailable`, and leads on.
 */
#pragma once

#include "runtime/api/call.h"

#define NODES_HEADER "sessiond-nodes"

/* Returns {data, next_page} of this node alone. */
typedef json_t *node_lister(struct call *call, const struct page *page, struct error *err);

/* Without the header, it is just `list`. */
json_t *node_pages_list(struct call *call, const struct page *page, node_lister *list,
			struct error *err);
