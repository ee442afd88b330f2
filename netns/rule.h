/*
 * Writes one nftables rule, a clause a call, in the order in which nft would print it. A failure
 * surfaces at netlink_commit(). Addresses and ports are in host byte order.
 */
#pragma once

#include "netns/layout.h"
#include "netns/netlink.h"

#define RULE_TABLE "sessiond"

struct rule {
	struct netlink *netlink;
	struct nftnl_rule *rule;
	unsigned key_words; /* loaded so far, for the next rule_key_in() */
};

struct rule rule_begin(struct netlink *netlink, const char *chain);

/* Matches. */
void rule_ipv4(struct rule *rule);
void rule_protocol(struct rule *rule, uint8_t protocol);
void rule_destination(struct rule *rule, struct subnet subnet);
void rule_port(struct rule *rule, uint16_t port);
void rule_syn(struct rule *rule);
void rule_udp_shorter_than(struct rule *rule, uint16_t power_of_two);

/* Each adds a field to a key, which rule_key_in() then looks up. */
void rule_key_interface(struct rule *rule);
void rule_key_source(struct rule *rule);
void rule_key_destination(struct rule *rule, uint32_t keep_bits, uint32_t set_bits);
void rule_key_protocol(struct rule *rule);
void rule_key_port(struct rule *rule, uint16_t keep_bits);
void rule_key_in(struct rule *rule, const char *set);

/* Each of these ends the rule. */
void rule_accept(struct rule *rule);
void rule_drop(struct rule *rule);
void rule_goto(struct rule *rule, const char *chain);
void rule_divert(struct rule *rule, uint16_t loopback_port);
void rule_log(struct rule *rule, uint16_t group);
void rule_reset(struct rule *rule);
void rule_prohibit(struct rule *rule);
