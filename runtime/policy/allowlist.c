/*
 * Deny beats allow. A special address is granted only by an entry that lies inside its range, so
 * neither `*` nor 0.0.0.0/0 opens a private network. A metadata address, and one of the host's own
 * other than loopback, is a range by itself: 10.0.0.0/8 does not open the host at 10.0.0.5.
 */
#include "runtime/policy/allowlist.h"

#include "runtime/policy/address.h"
#include "runtime/policy/pattern_set.h"

struct allowlist {
	struct pattern_set sides[2];
};

static const enum verdict by_match[] = {
	[MATCH_NONE] = VERDICT_UNLISTED,
	[MATCH_OTHER_PORT] = VERDICT_UNLISTED_PORT,
	[MATCH_FULL] = VERDICT_ALLOWED,
};

struct allowlist *allowlist_new(void)
{
	return calloc(1, sizeof(struct allowlist));
}

void allowlist_free(struct allowlist *list)
{
	if (!list)
		return;
	pattern_set_clear(&list->sides[LIST_ALLOW]);
	pattern_set_clear(&list->sides[LIST_DENY]);
	free(list);
}

int allowlist_add(struct allowlist *list, enum list_side side, const char *pattern,
		  struct error *err)
{
	struct host_pattern parsed;

	if (host_pattern_parse(pattern, &parsed, err) < 0)
		return -1;
	if (pattern_set_holds(&list->sides[side], &parsed))
		return 0;
	if (list->sides[LIST_ALLOW].count + list->sides[LIST_DENY].count >= ALLOWLIST_MAX_ENTRIES) {
		error_set(err, ERROR_INVALID, "more than %d allow and deny entries",
			  ALLOWLIST_MAX_ENTRIES);
		return error_remedy(err, "cover several hosts at once with *.name or a CIDR");
	}
	if (pattern_set_add(&list->sides[side], &parsed) < 0)
		return error_sys(err, "cannot grow the list of hosts");
	return 0;
}

size_t allowlist_count(const struct allowlist *list, enum list_side side)
{
	return list->sides[side].count;
}

const struct host_pattern *allowlist_entry(const struct allowlist *list, enum list_side side,
					   size_t index)
{
	return pattern_set_at(&list->sides[side], index);
}

enum verdict allowlist_check_name(const struct allowlist *list, const char *name, uint16_t port)
{
	if (pattern_set_match_name(&list->sides[LIST_DENY], name, port) == MATCH_FULL)
		return VERDICT_DENIED;
	return by_match[pattern_set_match_name(&list->sides[LIST_ALLOW], name, port)];
}

static bool is_denied(const struct allowlist *list, uint32_t address, uint16_t port)
{
	return pattern_set_match_address(&list->sides[LIST_DENY], address, port, 0) == MATCH_FULL;
}

/* The shortest prefix that an entry may have and still grant `address`. */
static unsigned shortest_grant(uint32_t address, bool is_local)
{
	if (is_local && address_classify(address) != ADDRESS_LOOPBACK)
		return 32;
	return address_range_length(address);
}

enum verdict allowlist_check_address(const struct allowlist *list, uint32_t address, uint16_t port,
				     bool is_local)
{
	const struct pattern_set *allow = &list->sides[LIST_ALLOW];
	enum pattern_match match;

	if (is_denied(list, address, port))
		return VERDICT_DENIED;
	match = pattern_set_match_address(allow, address, port, shortest_grant(address, is_local));

	/* "Not on the list" would puzzle someone who has a broader entry that seems to cover it. */
	if (match != MATCH_FULL && pattern_set_match_address(allow, address, port, 0) == MATCH_FULL)
		return VERDICT_SPECIAL_ADDRESS;
	return by_match[match];
}

enum verdict allowlist_check_resolved(const struct allowlist *list, const struct in6_addr *address,
				      uint16_t port, bool is_local)
{
	uint32_t ipv4 = 0;

	if (address_embedded(address, &ipv4) && is_denied(list, ipv4, port))
		return VERDICT_DENIED;
	if (address_classify6(address) == ADDRESS_PUBLIC && !is_local)
		return VERDICT_ALLOWED;

	/* Through NAT64 or 6to4, a granted private address would be on someone else's network. */
	if (IN6_IS_ADDR_V4MAPPED(address) &&
	    allowlist_check_address(list, ipv4, port, is_local) == VERDICT_ALLOWED)
		return VERDICT_ALLOWED;
	return VERDICT_SPECIAL_ADDRESS;
}

size_t allowlist_visit_ports(const struct allowlist *list, const char *name,
			     void (*visit)(void *context, uint16_t port), void *context)
{
	enum verdict on_every_port = allowlist_check_name(list, name, 0);

	if (on_every_port == VERDICT_ALLOWED && visit)
		visit(context, 0);
	if (on_every_port != VERDICT_UNLISTED_PORT)
		return on_every_port == VERDICT_ALLOWED;

	struct port_set allowed = { 0 }, denied = { 0 };
	size_t count = 0;

	pattern_set_collect_ports(&list->sides[LIST_ALLOW], name, &allowed);
	pattern_set_collect_ports(&list->sides[LIST_DENY], name, &denied);
	for (size_t i = 0; i < COUNT_OF(allowed.words); i++)
		for (uint64_t bits = allowed.words[i] & ~denied.words[i]; bits; bits &= bits - 1) {
			if (visit)
				visit(context, i * 64 + __builtin_ctzll(bits));
			count++;
		}
	return count;
}

const char *verdict_reason(enum verdict verdict)
{
	static const char *const reasons[] = {
		[VERDICT_ALLOWED] = "on this session's allow list",
		[VERDICT_UNLISTED] = "not on this session's allow list",
		[VERDICT_UNLISTED_PORT] = "not on this session's allow list for this port",
		[VERDICT_DENIED] = "on this session's deny list",
		[VERDICT_SPECIAL_ADDRESS] =
			"a private or special address needs its own allow entry",
	};

	return reasons[verdict];
}
