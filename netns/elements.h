/*
 * The table's sets, and one session's elements in them. Every key starts with the index of the
 * session's interface, which is never reused, so no element can apply to another session.
 */
#pragma once

#include "netns/layout.h"
#include "netns/netlink.h"

enum element_set {
	SET_SOURCES,       /* the session's own address */
	SET_LOG_RATE,      /* its allowance of logged refusals */
	SET_QUERY_RATE,    /* of DNS datagrams */
	SET_CONNECT_RATE,  /* of new connections */
	SET_DATAGRAM_RATE, /* of relayed UDP */
	SET_LOOKED_UP,     /* each synthetic address that it was given */
	SET_NAMES,         /* those that are listed, with a port */
	SET_ALLOWED,       /* address and CIDR entries, with a port */
	SET_DENIED,
	SET_COUNT,
};

struct element {
	enum element_set set;
	struct subnet subnet;
	uint32_t service; /* 0: every TCP port; SERVICE_UDP alone: every UDP port */
};

struct elements {
	uint32_t interface;
	struct element *items;
	size_t count, capacity;
	size_t committed; /* the first so many are in the kernel */
	bool out_of_memory;
};

const char *elements_set_name(enum element_set set);

/* Queues the requests that make the sets. */
void elements_define_sets(struct netlink *nftables);

/* A failure surfaces at elements_commit(). */
void elements_add(struct elements *elements, struct element element);

/* Puts the new elements into the kernel. On failure it takes them out again, and sets errno. */
MUST_CHECK int elements_commit(struct elements *elements, struct netlink *nftables);

/*
 * Makes the kernel hold `wanted`, none of which is committed, in place of `elements`. Consumes
 * `wanted`. If nothing could be added, nothing is removed. Sets errno.
 */
MUST_CHECK int elements_replace(struct elements *elements, struct elements *wanted,
				struct netlink *nftables);

/* Takes all of them out of the kernel and frees the list. A failure sets errno and leaves the rest.
 */
MUST_CHECK int elements_remove(struct elements *elements, struct netlink *nftables);
