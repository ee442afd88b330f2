/*
 * Deny beats allow. A special address is granted only by an entry that lies inside its range, so
 * neither `*` nor 0.0.0.0/0 opens a private network. A metadata address, and one of the host's own
 * other than loopback, is a range by itself: 10.0.0.0/8 does not open the host at 10.0.0.5.
 */
#include "runtime/policy/allowlist.h"

#include <string.h>

#include "runtime/policy/address.h"
#include "runtime/policy/known_lists.h"

struct allowlist {
	struct pattern_set sides[LIST_SIDE_COUNT];
	bool bounded[LIST_SIDE_COUNT];
	struct asking asking;
	json_t *mocks;
};

static const enum verdict by_match[] = {
	[MATCH_NONE] = VERDICT_UNLISTED,
	[MATCH_OTHER_PORT] = VERDICT_UNLISTED_PORT,
	[MATCH_FULL] = VERDICT_ALLOWED,
};

struct allowlist *allowlist_new(void)
{
	struct allowlist *list = calloc(1, sizeof(*list));

	if (list) {
		list->sides[LIST_DENY].spans_udp = true;
		list->sides[LIST_REVOKED].spans_udp = true;
		list->sides[LIST_INSPECTED].spans_udp = true;
		list->asking.timeout_ms = ASKING_DEFAULT_TIMEOUT_MS;
	}
	return list;
}

void allowlist_free(struct allowlist *list)
{
	if (!list)
		return;
	for (int side = 0; side < LIST_SIDE_COUNT; side++)
		pattern_set_clear(&list->sides[side]);
	json_decref(list->mocks);
	free(list);
}

json_t *allowlist_mocks(const struct allowlist *list)
{
	return list->mocks;
}

int allowlist_set_mock(struct allowlist *list, const char *key, uint16_t port)
{
	if (!list->mocks)
		list->mocks = json_object();
	return json_object_set_new(list->mocks, key, json_integer(port));
}

struct allowlist *allowlist_filter(const struct allowlist *list,
				   bool (*keep)(const void *context, enum list_side side,
						const struct host_pattern *entry),
				   const void *context, struct error *err)
{
	AUTO_ALLOWLIST struct allowlist *copy = allowlist_new();

	if (!copy || (list->mocks && !(copy->mocks = json_copy(list->mocks)))) {
		error_sys(err, "cannot hold the list of hosts");
		return NULL;
	}
	copy->asking = list->asking;
	memcpy(copy->bounded, list->bounded, sizeof(copy->bounded));
	for (int side = 0; side < LIST_SIDE_COUNT; side++)
		for (size_t i = 0; i < allowlist_count(list, side); i++) {
			const struct host_pattern *entry = allowlist_entry(list, side, i);

			if (keep(context, side, entry) &&
			    allowlist_add_pattern(copy, side, entry, err) < 0)
				return NULL;
		}
	return take_ptr(&copy);
}

struct asking allowlist_asking(const struct allowlist *list)
{
	return list->asking;
}

void allowlist_set_asking(struct allowlist *list, struct asking asking)
{
	list->asking = asking;
}

static bool has_room(const struct allowlist *list, enum list_side side, size_t more)
{
	if (side != LIST_ALLOW && side != LIST_DENY)
		return list->sides[side].count + more <= (size_t)2 * ALLOWLIST_MAX_ENTRIES;
	return list->sides[LIST_ALLOW].count + list->sides[LIST_DENY].count + more <=
	       ALLOWLIST_MAX_ENTRIES;
}

int allowlist_add_pattern(struct allowlist *list, enum list_side side,
			  const struct host_pattern *pattern, struct error *err)
{
	if (pattern_set_holds(&list->sides[side], pattern))
		return 0;
	if (!has_room(list, side, 1)) {
		error_set(err, ERROR_INVALID, "more than %d allow and deny entries",
			  ALLOWLIST_MAX_ENTRIES);
		return error_remedy(err, "cover several hosts at once with *.name or a CIDR");
	}
	if (pattern_set_add(&list->sides[side], pattern) < 0)
		return error_sys(err, "cannot grow the list of hosts");
	return 0;
}

int allowlist_add(struct allowlist *list, enum list_side side, const char *pattern,
		  struct error *err)
{
	struct host_pattern parsed;

	if (host_pattern_parse(pattern, &parsed, err) < 0)
		return -1;
	return allowlist_add_pattern(list, side, &parsed, err);
}

static bool share(struct allowlist *list, enum list_side side, const struct pattern_set *source)
{
	if (!source || list->sides[side].count > 0 || !has_room(list, side, source->count))
		return false;
	pattern_set_share(&list->sides[side], source);
	return true;
}

bool allowlist_recall(struct allowlist *list, enum list_side side, const json_t *texts)
{
	return share(list, side, known_lists_find(texts));
}

void allowlist_remember(struct allowlist *list, enum list_side side)
{
	known_lists_keep(&list->sides[side]);
}

bool allowlist_shares_allowed(const struct allowlist *list, const struct allowlist *other)
{
	return list->sides[LIST_ALLOW].entries == other->sides[LIST_ALLOW].entries;
}

json_t *allowlist_describe(const struct allowlist *list, enum list_side side)
{
	return pattern_set_describe(&list->sides[side]);
}

int allowlist_add_denials(struct allowlist *list, const struct allowlist *other, struct error *err)
{
	if (share(list, LIST_DENY, &other->sides[LIST_DENY]))
		return 0;
	for (size_t i = 0; i < allowlist_count(other, LIST_DENY); i++)
		if (allowlist_add_pattern(list, LIST_DENY, allowlist_entry(other, LIST_DENY, i),
					  err) < 0)
			return -1;
	return 0;
}

static int add_allowed(struct allowlist *list, enum list_side bound, const struct allowlist *other,
		       struct error *err)
{
	if (!other || share(list, bound, &other->sides[LIST_ALLOW]))
		return 0;
	for (size_t i = 0; i < allowlist_count(other, LIST_ALLOW); i++) {
		const struct host_pattern *entry = allowlist_entry(other, LIST_ALLOW, i);

		/* An address may turn out to be the host's own, which nothing wider grants. */
		if (entry->kind != PATTERN_NETWORK && allowlist_covers(list, bound, entry))
			continue;
		if (allowlist_add_pattern(list, bound, entry, err) < 0)
			return -1;
	}
	return 0;
}

int allowlist_set_bound(struct allowlist *list, enum list_side bound, const struct allowlist *first,
			const struct allowlist *second, struct error *err)
{
	pattern_set_clear(&list->sides[bound]);
	list->bounded[bound] = true;
	return add_allowed(list, bound, first, err) < 0 ? -1
							: add_allowed(list, bound, second, err);
}

bool allowlist_has_bound(const struct allowlist *list, enum list_side bound)
{
	return list->bounded[bound];
}

bool allowlist_within(const struct allowlist *list, enum list_side bound,
		      const struct host_pattern *pattern)
{
	return !list->bounded[bound] || allowlist_covers(list, bound, pattern);
}

/* The prefix length of the special range that `network` lies in and so grants, or 0. */
static unsigned range_granted(const struct host_pattern *network)
{
	unsigned length = network->prefix_length;
	unsigned at_first = address_range_length(network->address);
	unsigned at_last = address_range_length(network->address | ~address_mask(length));

	/* Either end may be a metadata address, which is a range within the range. */
	at_first = at_first <= length ? at_first : 0;
	at_last = at_last <= length ? at_last : 0;
	return at_first > at_last ? at_first : at_last;
}

bool allowlist_covers(const struct allowlist *list, enum list_side side,
		      const struct host_pattern *pattern)
{
	bool grants =
		(side == LIST_ALLOW || list->bounded[side]) && pattern->kind == PATTERN_NETWORK;

	return pattern_set_covers(&list->sides[side], pattern, grants ? range_granted(pattern) : 0);
}

bool allowlist_holds(const struct allowlist *list, enum list_side side,
		     const struct host_pattern *pattern)
{
	return pattern_set_holds(&list->sides[side], pattern);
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

enum verdict allowlist_check_name(const struct allowlist *list, const char *name, uint32_t service)
{
	if (pattern_set_match_name(&list->sides[LIST_DENY], name, service) == MATCH_FULL)
		return VERDICT_DENIED;
	if (service & SERVICE_UDP &&
	    pattern_set_match_name(&list->sides[LIST_INSPECTED], name, service) == MATCH_FULL)
		return VERDICT_INSPECTED_UDP;
	return by_match[pattern_set_match_name(&list->sides[LIST_ALLOW], name, service)];
}

static bool is_denied(const struct allowlist *list, uint32_t address, uint32_t service)
{
	return pattern_set_match_address(&list->sides[LIST_DENY], address, service, 0) ==
	       MATCH_FULL;
}

/* The shortest prefix that an entry may have and still grant `address`. */
static unsigned shortest_grant(uint32_t address, bool is_local)
{
	if (is_local && address_classify(address) != ADDRESS_LOOPBACK)
		return 32;
	return address_range_length(address);
}

/* An entry for a public address was held to the bounds when it was added. */
static bool is_within(const struct allowlist *list, enum list_side bound, uint32_t address,
		      uint32_t service, unsigned shortest)
{
	return shortest == 0 || !list->bounded[bound] ||
	       pattern_set_match_address(&list->sides[bound], address, service, shortest) ==
		       MATCH_FULL;
}

enum verdict allowlist_check_address(const struct allowlist *list, uint32_t address,
				     uint32_t service, bool is_local)
{
	const struct pattern_set *allow = &list->sides[LIST_ALLOW];
	unsigned shortest = shortest_grant(address, is_local);
	enum pattern_match match;

	if (is_denied(list, address, service))
		return VERDICT_DENIED;
	match = pattern_set_match_address(allow, address, service, shortest);
	if (match == MATCH_FULL && !(is_within(list, LIST_CEILING, address, service, shortest) &&
				     is_within(list, LIST_LOCK, address, service, shortest)))
		return VERDICT_OUT_OF_BOUNDS;

	/* "Not on the list" would puzzle someone who has a broader entry that seems to cover it. */
	if (match != MATCH_FULL &&
	    pattern_set_match_address(allow, address, service, 0) == MATCH_FULL)
		return VERDICT_SPECIAL_ADDRESS;
	return by_match[match];
}

enum verdict allowlist_check_resolved(const struct allowlist *list, const struct in6_addr *address,
				      uint32_t service, bool is_local)
{
	uint32_t ipv4 = 0;

	if (address_embedded(address, &ipv4) && is_denied(list, ipv4, service))
		return VERDICT_DENIED;
	if (address_classify6(address) == ADDRESS_PUBLIC && !is_local)
		return VERDICT_ALLOWED;

	/* Through NAT64 or 6to4, a granted private address would be on someone else's network. */
	if (!IN6_IS_ADDR_V4MAPPED(address))
		return VERDICT_SPECIAL_ADDRESS;

	enum verdict verdict = allowlist_check_address(list, ipv4, service, is_local);
	return verdict == VERDICT_ALLOWED || verdict == VERDICT_OUT_OF_BOUNDS
		       ? verdict
		       : VERDICT_SPECIAL_ADDRESS;
}

size_t allowlist_visit_ports(const struct allowlist *list, const char *name,
			     void (*visit)(void *context, uint32_t service), void *context)
{
	const size_t first_udp = SERVICE_UDP / 64;
	enum verdict on_every_port = allowlist_check_name(list, name, 0);
	size_t count = on_every_port == VERDICT_ALLOWED;

	if (count && visit)
		visit(context, 0);
	if (count ? !list->sides[LIST_ALLOW].has_udp : on_every_port != VERDICT_UNLISTED_PORT)
		return count;

	struct port_set allowed = { 0 }, denied = { 0 };

	pattern_set_collect_ports(&list->sides[LIST_ALLOW], name, &allowed);
	pattern_set_collect_ports(&list->sides[LIST_DENY], name, &denied);
	for (size_t i = count ? first_udp : 0; i < COUNT_OF(allowed.words); i++) {
		uint64_t bits = allowed.words[i] & ~denied.words[i] & ~denied.words[i % first_udp];

		for (; bits; bits &= bits - 1, count++)
			if (visit)
				visit(context, i * 64 + __builtin_ctzll(bits));
	}
	return count;
}
