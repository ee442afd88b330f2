/* One session's attachment, and the state that all of them share. Private to this folder. */
#pragma once

#include "netns/elements.h"
#include "netns/fabric.h"
#include "netns/gateway_process.h"
#include "netns/leftovers.h"
#include "netns/synthetic.h"

struct network {
	struct network_options options;
	struct fabric fabric;
	struct gateway_process *gateway;
	struct leftovers leftovers;
	uint32_t last_slot; /* the search resumes here, so that a freed address rests */
	struct network_link *links[SESSION_SLOTS];
};

struct network_link {
	struct network *network;
	struct link_id id;
	const struct allowlist *policy;
	void *owner;
	struct elements elements;
	struct synthetic names;
	uint64_t egress_budget, egress_sent;
};

static inline struct subnet network_synthetic_range(const struct network_options *options)
{
	return (struct subnet){ options->synthetic_network, options->synthetic_prefix_length };
}

/* NULL if `id`, which is not trusted, names no attached session. */
struct network_link *network_link_find(const struct network *network, struct link_id id);

/* Tells the gateway all about the session. Sets errno. */
MUST_CHECK int network_link_announce(struct network_link *link);

/* Gives a normalized name an address, opens what the policy allows, and tells the gateway. */
void network_link_look_up(struct network_link *link, const char *name);

/* The gateway says that the session has sent `sent` bytes in all. */
void network_link_count(struct network_link *link, uint64_t sent);
