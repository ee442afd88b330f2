#include "netns/rule.h"

#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stddef.h>
#include <string.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

#define DESTINATION_PORT_OFFSET 2

struct attribute {
	uint16_t type;
	const void *data;
	uint32_t size;
};

/* clang-format off */
#define NUMBER(name, bits, value) { NFTNL_EXPR_##name, &(uint##bits##_t){ value }, (bits) / 8 }
#define BYTES(name, data, size) { NFTNL_EXPR_##name, data, size }
#define EMIT(rule, name, ...) emit(rule, name, (const struct attribute[]){ __VA_ARGS__, { 0 } })
/* clang-format on */

static void emit(struct rule *rule, const char *name, const struct attribute *attributes)
{
	struct nftnl_expr *expression = rule->rule ? nftnl_expr_alloc(name) : NULL;

	if (!expression) {
		netlink_fail(rule->netlink, ENOMEM);
		return;
	}
	for (const struct attribute *each = attributes; each->data; each++)
		if (nftnl_expr_set(expression, each->type, each->data, each->size) < 0)
			netlink_fail(rule->netlink, ENOMEM);
	nftnl_rule_add_expr(rule->rule, expression);
}

struct rule rule_begin(struct netlink *netlink, const char *chain)
{
	struct rule rule = { .netlink = netlink, .rule = nftnl_rule_alloc() };

	if (!rule.rule || nftnl_rule_set_str(rule.rule, NFTNL_RULE_TABLE, RULE_TABLE) < 0 ||
	    nftnl_rule_set_str(rule.rule, NFTNL_RULE_CHAIN, chain) < 0)
		netlink_fail(netlink, ENOMEM);
	return rule;
}

static void end(struct rule *rule)
{
	if (!rule->rule)
		return;
	nftnl_rule_nlmsg_build_payload(
		netlink_nft_request(rule->netlink, NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_APPEND),
		rule->rule);
	nftnl_rule_free(take_ptr(&rule->rule));
}

static uint32_t next_register(struct rule *rule)
{
	return NFT_REG32_00 + rule->key_words++;
}

static void load_meta(struct rule *rule, uint32_t key)
{
	EMIT(rule, "meta", NUMBER(META_KEY, 32, key), NUMBER(META_DREG, 32, next_register(rule)));
}

static void load_header(struct rule *rule, uint32_t base, uint32_t offset, uint32_t size)
{
	EMIT(rule, "payload", NUMBER(PAYLOAD_BASE, 32, base), NUMBER(PAYLOAD_OFFSET, 32, offset),
	     NUMBER(PAYLOAD_LEN, 32, size), NUMBER(PAYLOAD_DREG, 32, next_register(rule)));
}

/* The field just loaded becomes (field & keep) ^ flip. */
static void mask(struct rule *rule, const void *keep, const void *flip, uint32_t size)
{
	uint32_t field = NFT_REG32_00 + rule->key_words - 1;

	EMIT(rule, "bitwise", NUMBER(BITWISE_SREG, 32, field), NUMBER(BITWISE_DREG, 32, field),
	     NUMBER(BITWISE_LEN, 32, size), BYTES(BITWISE_MASK, keep, size),
	     BYTES(BITWISE_XOR, flip, size));
}

static void equals(struct rule *rule, const void *value, uint32_t size)
{
	EMIT(rule, "cmp", NUMBER(CMP_SREG, 32, NFT_REG32_00), NUMBER(CMP_OP, 32, NFT_CMP_EQ),
	     BYTES(CMP_DATA, value, size));
	rule->key_words = 0;
}

void rule_key_interface(struct rule *rule)
{
	load_meta(rule, NFT_META_IIF);
}

void rule_key_source(struct rule *rule)
{
	load_header(rule, NFT_PAYLOAD_NETWORK_HEADER, offsetof(struct iphdr, saddr), 4);
}

void rule_key_destination(struct rule *rule, uint32_t keep_bits, uint32_t set_bits)
{
	load_header(rule, NFT_PAYLOAD_NETWORK_HEADER, offsetof(struct iphdr, daddr), 4);
	if (keep_bits != UINT32_MAX)
		mask(rule, &(uint32_t){ htonl(keep_bits) }, &(uint32_t){ htonl(set_bits) }, 4);
}

void rule_key_protocol(struct rule *rule)
{
	load_meta(rule, NFT_META_L4PROTO);
}

void rule_key_port(struct rule *rule, uint16_t keep_bits)
{
	load_header(rule, NFT_PAYLOAD_TRANSPORT_HEADER, DESTINATION_PORT_OFFSET, 2);
	if (keep_bits != UINT16_MAX)
		mask(rule, &(uint16_t){ htons(keep_bits) }, &(uint16_t){ 0 }, 2);
}

void rule_key_in(struct rule *rule, const char *set)
{
	EMIT(rule, "lookup", NUMBER(LOOKUP_SREG, 32, NFT_REG32_00),
	     BYTES(LOOKUP_SET, set, strlen(set) + 1));
	rule->key_words = 0;
}

void rule_ipv4(struct rule *rule)
{
	load_meta(rule, NFT_META_NFPROTO);
	equals(rule, &(uint8_t){ NFPROTO_IPV4 }, 1);
}

void rule_protocol(struct rule *rule, uint8_t protocol)
{
	rule_key_protocol(rule);
	equals(rule, &protocol, 1);
}

void rule_destination(struct rule *rule, struct subnet subnet)
{
	rule_key_destination(rule, address_mask(subnet.prefix_length), 0);
	equals(rule, &(uint32_t){ htonl(subnet.address) }, 4);
}

void rule_port(struct rule *rule, uint16_t port)
{
	rule_key_port(rule, UINT16_MAX);
	equals(rule, &(uint16_t){ htons(port) }, 2);
}

void rule_syn(struct rule *rule)
{
	rule_protocol(rule, IPPROTO_TCP);
	load_header(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct tcphdr, th_flags), 1);
	mask(rule, &(uint8_t){ TH_SYN }, &(uint8_t){ 0 }, 1);
	equals(rule, &(uint8_t){ TH_SYN }, 1);
}

void rule_udp_shorter_than(struct rule *rule, uint16_t power_of_two)
{
	rule_protocol(rule, IPPROTO_UDP);
	load_header(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct udphdr, uh_ulen), 2);
	mask(rule, &(uint16_t){ htons(~(power_of_two - 1)) }, &(uint16_t){ 0 }, 2);
	equals(rule, &(uint16_t){ 0 }, 2);
}

void rule_drop(struct rule *rule)
{
	EMIT(rule, "immediate", NUMBER(IMM_DREG, 32, NFT_REG_VERDICT),
	     NUMBER(IMM_VERDICT, 32, NF_DROP));
	end(rule);
}

void rule_accept(struct rule *rule)
{
	EMIT(rule, "immediate", NUMBER(IMM_DREG, 32, NFT_REG_VERDICT),
	     NUMBER(IMM_VERDICT, 32, NF_ACCEPT));
	end(rule);
}

void rule_goto(struct rule *rule, const char *chain)
{
	EMIT(rule, "immediate", NUMBER(IMM_DREG, 32, NFT_REG_VERDICT),
	     NUMBER(IMM_VERDICT, 32, NFT_GOTO), BYTES(IMM_CHAIN, chain, strlen(chain) + 1));
	end(rule);
}

void rule_divert(struct rule *rule, uint16_t loopback_port)
{
	EMIT(rule, "immediate", NUMBER(IMM_DREG, 32, NFT_REG_1),
	     NUMBER(IMM_DATA, 32, htonl(INADDR_LOOPBACK)));
	EMIT(rule, "immediate", NUMBER(IMM_DREG, 32, NFT_REG_2),
	     NUMBER(IMM_DATA, 16, htons(loopback_port)));
	EMIT(rule, "tproxy", NUMBER(TPROXY_FAMILY, 32, NFPROTO_IPV4),
	     NUMBER(TPROXY_REG_ADDR, 32, NFT_REG_1), NUMBER(TPROXY_REG_PORT, 32, NFT_REG_2));
	rule_accept(rule);
}

void rule_log(struct rule *rule, uint16_t group)
{
	/* A threshold of one: the record is on the socket before the sender sees its refusal. */
	EMIT(rule, "log", NUMBER(LOG_GROUP, 16, group), NUMBER(LOG_QTHRESHOLD, 16, 1));
	end(rule);
}

void rule_reset(struct rule *rule)
{
	EMIT(rule, "reject", NUMBER(REJECT_TYPE, 32, NFT_REJECT_TCP_RST));
	end(rule);
}

void rule_prohibit(struct rule *rule)
{
	EMIT(rule, "reject", NUMBER(REJECT_TYPE, 32, NFT_REJECT_ICMPX_UNREACH),
	     NUMBER(REJECT_CODE, 8, NFT_REJECT_ICMPX_ADMIN_PROHIBITED));
	end(rule);
}
