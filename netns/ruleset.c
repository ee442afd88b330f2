/*
 *   prerouting   drops all but IPv4 from the address that belongs to the interface
 *   pace         drops new connections beyond the session's rate; the client's TCP tries again
 *   session      sorts by destination
 *   resolver     the gateway's own address: accepts DNS, at the session's rate
 *   by_name      synthetic addresses: a listed port goes to the relay, another web port to the
 *                responder
 *   by_address   real addresses: deny entries, then allow entries
 *   relay        diverts to the relay's listeners; drops UDP beyond the session's rate
 *   refuse       logs, and answers with a reset or ICMP
 *
 * CIDRs sit in hash sets, as (first address, last address), and are looked up once for each prefix
 * length. An interval set would need one lookup, but refuses overlapping entries, and each change
 * to it takes time in proportion to every session's entries.
 */
#include "netns/ruleset.h"

#include <libnftnl/chain.h>
#include <libnftnl/table.h>
#include <netinet/in.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

#include "netns/elements.h"
#include "netns/rule.h"

#define PRIORITY_MANGLE (-150)

/* An entry with no port is stored with port 0, which is what any port looks like when masked. */
static const uint16_t port_masks[] = { 0, UINT16_MAX };

static void add_table(struct netlink *nftables)
{
	struct nftnl_table *table = nftnl_table_alloc();

	if (!table) {
		netlink_fail(nftables, ENOMEM);
		return;
	}
	if (nftnl_table_set_str(table, NFTNL_TABLE_NAME, RULE_TABLE) < 0)
		netlink_fail(nftables, ENOMEM);
	nftnl_table_set_u32(table, NFTNL_TABLE_FLAGS, NFT_TABLE_F_OWNER);
	nftnl_table_nlmsg_build_payload(
		netlink_nft_request(nftables, NFT_MSG_NEWTABLE, NLM_F_CREATE), table);
	nftnl_table_free(table);
}

static void add_chain(struct netlink *nftables, const char *name, bool hooked)
{
	struct nftnl_chain *chain = nftnl_chain_alloc();

	if (!chain) {
		netlink_fail(nftables, ENOMEM);
		return;
	}
	if (nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, RULE_TABLE) < 0 ||
	    nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, name) < 0)
		netlink_fail(nftables, ENOMEM);
	if (hooked) {
		nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, NF_INET_PRE_ROUTING);
		nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, PRIORITY_MANGLE);
		nftnl_chain_set_u32(chain, NFTNL_CHAIN_POLICY, NF_DROP);
	}
	nftnl_chain_nlmsg_build_payload(
		netlink_nft_request(nftables, NFT_MSG_NEWCHAIN, NLM_F_CREATE), chain);
	nftnl_chain_free(chain);
}

static void add_chains(struct netlink *nftables)
{
	static const char *const names[] = { "pace",       "session", "resolver", "by_name",
					     "by_address", "relay",   "refuse" };

	add_table(nftables);
	add_chain(nftables, "prerouting", true);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		add_chain(nftables, names[i], false);
}

/* Only the first chain needs the test, but without it nft cannot print an address match. */
static struct rule ipv4_rule(struct netlink *nftables, const char *chain)
{
	struct rule rule = rule_begin(nftables, chain);

	rule_ipv4(&rule);
	return rule;
}

static void otherwise(struct netlink *nftables, const char *chain, const char *target)
{
	struct rule rule = rule_begin(nftables, chain);

	rule_goto(&rule, target);
}

static void within_rate(struct rule *rule, enum element_set set)
{
	rule_key_interface(rule);
	rule_key_in(rule, elements_set_name(set));
}

static void log_refusals(struct netlink *nftables)
{
	struct rule rule = rule_begin(nftables, "refuse");

	within_rate(&rule, SET_LOG_RATE);
	rule_log(&rule, REFUSAL_LOG_GROUP);
}

static void answer_refusals(struct netlink *nftables)
{
	struct rule rule = rule_begin(nftables, "refuse");

	rule_protocol(&rule, IPPROTO_TCP);
	rule_reset(&rule);
	rule = rule_begin(nftables, "refuse");
	rule_prohibit(&rule);
}

static void fill_relay(struct netlink *nftables)
{
	struct rule rule = ipv4_rule(nftables, "relay");

	rule_protocol(&rule, IPPROTO_TCP);
	rule_divert(&rule, RELAY_PORT);

	rule = ipv4_rule(nftables, "relay");
	rule_udp_shorter_than(&rule, DATAGRAM_LIMIT);
	within_rate(&rule, SET_DATAGRAM_RATE);
	rule_divert(&rule, RELAY_PORT);

	rule = rule_begin(nftables, "relay");
	rule_udp_shorter_than(&rule, DATAGRAM_LIMIT);
	rule_drop(&rule);
	otherwise(nftables, "relay", "refuse");
}

static void fill_by_name(struct netlink *nftables)
{
	static const uint16_t web_ports[] = { HTTP_PORT, HTTPS_PORT };

	for (size_t i = 0; i < COUNT_OF(port_masks); i++) {
		struct rule rule = ipv4_rule(nftables, "by_name");

		rule_key_interface(&rule);
		rule_key_destination(&rule, UINT32_MAX, 0);
		rule_key_protocol(&rule);
		rule_key_port(&rule, port_masks[i]);
		rule_key_in(&rule, elements_set_name(SET_NAMES));
		rule_goto(&rule, "relay");
	}
	for (size_t i = 0; i < COUNT_OF(web_ports); i++) {
		struct rule rule = ipv4_rule(nftables, "by_name");

		rule_protocol(&rule, IPPROTO_TCP);
		rule_port(&rule, web_ports[i]);
		rule_key_interface(&rule);
		rule_key_destination(&rule, UINT32_MAX, 0);
		rule_key_in(&rule, elements_set_name(SET_LOOKED_UP));
		rule_divert(&rule, RESPONDER_PORT);
	}
	otherwise(nftables, "by_name", "refuse");
}

static void match_subnets(struct netlink *nftables, enum element_set set, const char *target)
{
	for (int length = 32; length >= 0; length--) {
		for (size_t i = 0; i < COUNT_OF(port_masks); i++) {
			struct rule rule = ipv4_rule(nftables, "by_address");
			uint32_t mask = address_mask(length);

			rule_key_interface(&rule);
			rule_key_destination(&rule, mask, 0);
			rule_key_destination(&rule, mask, ~mask);
			rule_key_protocol(&rule);
			rule_key_port(&rule, port_masks[i]);
			rule_key_in(&rule, elements_set_name(set));
			rule_goto(&rule, target);
		}
	}
}

static void fill_by_address(struct netlink *nftables)
{
	match_subnets(nftables, SET_DENIED, "refuse");
	match_subnets(nftables, SET_ALLOWED, "relay");
	otherwise(nftables, "by_address", "refuse");
}

static void sort_subnet(struct netlink *nftables, struct subnet subnet, const char *target)
{
	struct rule rule = ipv4_rule(nftables, "session");

	rule_destination(&rule, subnet);
	rule_goto(&rule, target);
}

static void fill_resolver(struct netlink *nftables)
{
	struct rule rule = rule_begin(nftables, "resolver");

	rule_udp_shorter_than(&rule, DNS_MAX_QUERY);
	rule_port(&rule, DNS_PORT);
	within_rate(&rule, SET_QUERY_RATE);
	rule_accept(&rule);

	rule = rule_begin(nftables, "resolver");
	rule_protocol(&rule, IPPROTO_UDP);
	rule_port(&rule, DNS_PORT);
	rule_drop(&rule);

	rule = rule_begin(nftables, "resolver");
	rule_protocol(&rule, IPPROTO_TCP);
	rule_port(&rule, DNS_PORT);
	rule_accept(&rule);
	otherwise(nftables, "resolver", "refuse");
}

static void fill_pace(struct netlink *nftables)
{
	struct rule rule = rule_begin(nftables, "pace");

	rule_syn(&rule);
	within_rate(&rule, SET_CONNECT_RATE);
	rule_goto(&rule, "session");

	rule = rule_begin(nftables, "pace");
	rule_syn(&rule);
	rule_drop(&rule);
	otherwise(nftables, "pace", "session");
}

static void fill_session(struct netlink *nftables, struct subnet synthetic)
{
	sort_subnet(nftables, (struct subnet){ GATEWAY_ADDRESS, 32 }, "resolver");
	sort_subnet(nftables, (struct subnet){ SESSION_NETWORK, SESSION_PREFIX_LENGTH }, "refuse");
	sort_subnet(nftables, synthetic, "by_name");
	otherwise(nftables, "session", "by_address");
}

static void fill_prerouting(struct netlink *nftables)
{
	struct rule rule = ipv4_rule(nftables, "prerouting");

	rule_key_interface(&rule);
	rule_key_source(&rule);
	rule_key_in(&rule, elements_set_name(SET_SOURCES));
	rule_goto(&rule, "pace");
}

/* A transaction for each kernel feature, so that a failure names the one that is missing. */
static const struct {
	void (*build)(struct netlink *nftables);
	const char *feature;
	const char *modules;
} stages[] = {
	{ add_chains, "an inet table", "nf_tables" },
	{ elements_define_sets, "rate limits", "nft_limit" },
	{ log_refusals, "log", "nft_log nfnetlink_log" },
	{ answer_refusals, "reject", "nft_reject_inet" },
	{ fill_relay, "tproxy", "nft_tproxy" },
};

int ruleset_install(struct netlink *nftables, struct subnet synthetic, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(stages); i++) {
		stages[i].build(nftables);
		if (netlink_commit(nftables) < 0) {
			error_sys(err, "cannot use %s in nftables", stages[i].feature);
			err->code = ERROR_UNSUPPORTED;
			return error_remedy(err, "load what the kernel lacks: modprobe -a %s",
					    stages[i].modules);
		}
	}
	fill_by_name(nftables);
	fill_by_address(nftables);
	fill_resolver(nftables);
	fill_session(nftables, synthetic);
	fill_pace(nftables);
	fill_prerouting(nftables);
	if (netlink_commit(nftables) < 0)
		return error_sys(err, "cannot add the nftables rules");
	return 0;
}
