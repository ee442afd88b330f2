/* One side of an allow list: host patterns in the order added, found by hashing. */
#pragma once

#include <jansson.h>

#include "runtime/policy/host_pattern.h"

/* Zeroed, it is empty. Sets can share their storage, until one of them is changed. */
struct pattern_set {
	struct pattern_entry *entries;
	size_t count;
	size_t capacity;
	json_t *index;
	json_t *texts;           /* the entries spelled out, if they have been; else NULL */
	size_t *owners;          /* of `entries` */
	uint64_t prefix_lengths; /* a bit for each length in use */
	unsigned kinds;          /* a bit for each kind in use */
	bool has_udp;
	bool has_all;   /* `*` with no port */
	bool spans_udp; /* the owner sets it: a TCP entry matches the same UDP ports too */
};

/* In rising order of strength. */
enum pattern_match {
	MATCH_NONE,
	MATCH_OTHER_PORT,
	MATCH_FULL
};

/* A bit for each service. 0 stands for every TCP port. */
struct port_set {
	uint64_t words[2 * SERVICE_UDP / 64];
};

void pattern_set_clear(struct pattern_set *set);

/* Gives `set` the entries of `source`, at no cost, in place of its own. */
void pattern_set_share(struct pattern_set *set, const struct pattern_set *source);

/* A new list of the entries' canonical spellings. */
json_t *pattern_set_describe(const struct pattern_set *set);

bool pattern_set_holds(const struct pattern_set *set, const struct host_pattern *pattern);

/* `pattern` is not in the set yet. Fails only for lack of memory, and then changes nothing. */
MUST_CHECK int pattern_set_add(struct pattern_set *set, const struct host_pattern *pattern);

const struct host_pattern *pattern_set_at(const struct pattern_set *set, size_t index);

/* Among names, wildcards and `*`. With port 0, only an entry for every port matches fully. */
enum pattern_match pattern_set_match_name(const struct pattern_set *set, const char *name,
					  uint32_t service);

/* Among networks with a prefix of `shortest` bits or more; `*` counts as one of 0 bits. */
enum pattern_match pattern_set_match_address(const struct pattern_set *set, uint32_t address,
					     uint32_t service, unsigned shortest);

/* Whether one entry matches all that `pattern` does. `shortest` is as above, for a network. */
bool pattern_set_covers(const struct pattern_set *set, const struct host_pattern *pattern,
			unsigned shortest);

/* Adds to `ports` the service of each entry that covers `name`. */
void pattern_set_collect_ports(const struct pattern_set *set, const char *name,
			       struct port_set *ports);
