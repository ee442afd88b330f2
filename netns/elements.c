#include "netns/elements.h"

#include <libnftnl/expr.h>
#include <libnftnl/set.h>
#include <libnftnl/udata.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>

#include <linux/netfilter/nf_tables.h>

#include "netns/rule.h"
#include "runtime/policy/host_pattern.h"

#define MAX_KEY_FIELDS 5
#define ELEMENTS_PER_REQUEST 1000
#define ELEMENTS_PER_REMOVAL 900 /* which fit in one transaction */

/* No one session's burst fills a queue that all of them share. */
#define BURST 2000
#define DATAGRAM_BURST 256

enum key_field {
	KEY_END,
	KEY_INTERFACE,
	KEY_FIRST,
	KEY_LAST,
	KEY_PROTOCOL,
	KEY_PORT,
};

static const struct {
	const char *name;
	enum key_field key[MAX_KEY_FIELDS + 1];
	unsigned per_second; /* 0: no limit */
	unsigned burst;
} sets[SET_COUNT] = {
	[SET_SOURCES] = { "sources", { KEY_INTERFACE, KEY_FIRST }, 0, 0 },
	[SET_LOG_RATE] = { "log_rate", { KEY_INTERFACE }, 2000, BURST },
	[SET_QUERY_RATE] = { "query_rate", { KEY_INTERFACE }, 20000, BURST },
	[SET_CONNECT_RATE] = { "connect_rate", { KEY_INTERFACE }, 20000, BURST },
	[SET_DATAGRAM_RATE] = { "datagram_rate", { KEY_INTERFACE }, 20000, DATAGRAM_BURST },
	[SET_LOOKED_UP] = { "looked_up", { KEY_INTERFACE, KEY_FIRST }, 0, 0 },
	[SET_NAMES] = { "names", { KEY_INTERFACE, KEY_FIRST, KEY_PROTOCOL, KEY_PORT }, 0, 0 },
	[SET_ALLOWED] = { "allowed",
			  { KEY_INTERFACE, KEY_FIRST, KEY_LAST, KEY_PROTOCOL, KEY_PORT },
			  0,
			  0 },
	[SET_DENIED] = { "denied",
			 { KEY_INTERFACE, KEY_FIRST, KEY_LAST, KEY_PROTOCOL, KEY_PORT },
			 0,
			 0 },
};

const char *elements_set_name(enum element_set set)
{
	return sets[set].name;
}

/* The kernel ignores a key's type; it lets nft print the table for an operator. */
static void describe_key(struct nftnl_set *description, enum element_set set)
{
	enum {
		NFT_TYPE_BITS = 6
	};
	static const uint32_t nft_types[] = {
		[KEY_INTERFACE] = 20, [KEY_FIRST] = 7, [KEY_LAST] = 7,
		[KEY_PROTOCOL] = 12,  [KEY_PORT] = 13,
	};
	uint32_t type = 0, size = 0;

	for (const enum key_field *field = sets[set].key; *field; field++) {
		type = type << NFT_TYPE_BITS | nft_types[*field];
		size += sizeof(uint32_t);
	}
	nftnl_set_set_u32(description, NFTNL_SET_KEY_TYPE, type);
	nftnl_set_set_u32(description, NFTNL_SET_KEY_LEN, size);
}

/* Likewise for nft alone, which would print a key that is only an interface index backwards. */
static int describe_byte_order(struct nftnl_set *description)
{
	const uint32_t host_order = 1;
	struct nftnl_udata_buf *note = nftnl_udata_buf_alloc(NFT_USERDATA_MAXLEN);
	int result = -1;

	if (note && nftnl_udata_put_u32(note, NFTNL_UDATA_SET_KEYBYTEORDER, host_order))
		result = nftnl_set_set_data(description, NFTNL_SET_USERDATA,
					    nftnl_udata_buf_data(note), nftnl_udata_buf_len(note));
	nftnl_udata_buf_free(note);
	return result;
}

/* Each element gets a limit of its own, and matches only while it is within it. */
static int limit_matches(struct nftnl_set *description, enum element_set set)
{
	struct nftnl_expr *limit = nftnl_expr_alloc("limit");

	if (!limit)
		return -1;
	nftnl_expr_set_u64(limit, NFTNL_EXPR_LIMIT_RATE, sets[set].per_second);
	nftnl_expr_set_u64(limit, NFTNL_EXPR_LIMIT_UNIT, 1);
	nftnl_expr_set_u32(limit, NFTNL_EXPR_LIMIT_BURST, sets[set].burst);
	nftnl_set_add_expr(description, limit);
	return describe_byte_order(description);
}

void elements_define_sets(struct netlink *nftables)
{
	for (enum element_set set = 0; set < SET_COUNT; set++) {
		struct nftnl_set *description = nftnl_set_alloc();

		if (!description) {
			netlink_fail(nftables, ENOMEM);
			return;
		}
		if (nftnl_set_set_str(description, NFTNL_SET_TABLE, RULE_TABLE) < 0 ||
		    nftnl_set_set_str(description, NFTNL_SET_NAME, sets[set].name) < 0 ||
		    (sets[set].per_second && limit_matches(description, set) < 0))
			netlink_fail(nftables, ENOMEM);
		nftnl_set_set_u32(description, NFTNL_SET_ID, set + 1);
		describe_key(description, set);
		nftnl_set_nlmsg_build_payload(
			netlink_nft_request(nftables, NFT_MSG_NEWSET, NLM_F_CREATE), description);
		nftnl_set_free(description);
	}
}

/* Each field takes 32 bits, and a shorter one comes first in them. */
static void put_element(struct nlmsghdr *request, uint32_t interface, const struct element *element)
{
	const struct subnet *subnet = &element->subnet;
	const uint32_t values[] = {
		[KEY_INTERFACE] = interface,
		[KEY_FIRST] = htonl(subnet->address),
		[KEY_LAST] = htonl(subnet->address | ~address_mask(subnet->prefix_length)),
		[KEY_PROTOCOL] =
			htonl((element->service & SERVICE_UDP ? IPPROTO_UDP : IPPROTO_TCP) << 24),
		[KEY_PORT] = htonl((element->service & UINT16_MAX) << 16),
	};
	uint32_t key[MAX_KEY_FIELDS];
	size_t length = 0;

	for (const enum key_field *field = sets[element->set].key; *field; field++)
		key[length++] = values[*field];

	struct nlattr *item = mnl_attr_nest_start(request, NFTA_LIST_ELEM);
	struct nlattr *value = mnl_attr_nest_start(request, NFTA_SET_ELEM_KEY);
	mnl_attr_put(request, NFTA_DATA_VALUE, length * sizeof(*key), key);
	mnl_attr_nest_end(request, value);
	mnl_attr_nest_end(request, item);
}

static void request_from(const struct elements *elements, size_t next, struct netlink *nftables,
			 uint16_t type)
{
	while (next < elements->count) {
		struct nlmsghdr *request = netlink_nft_request(nftables, type, 0);
		enum element_set set = elements->items[next].set;
		size_t limit = next + ELEMENTS_PER_REQUEST;

		mnl_attr_put_strz(request, NFTA_SET_ELEM_LIST_TABLE, RULE_TABLE);
		mnl_attr_put_strz(request, NFTA_SET_ELEM_LIST_SET, sets[set].name);

		struct nlattr *list = mnl_attr_nest_start(request, NFTA_SET_ELEM_LIST_ELEMENTS);
		while (next < elements->count && next < limit && elements->items[next].set == set)
			put_element(request, elements->interface, &elements->items[next++]);
		mnl_attr_nest_end(request, list);
	}
}

static int compare(const void *left, const void *right)
{
	const struct element *a = left, *b = right;

	if (a->set != b->set)
		return a->set < b->set ? -1 : 1;
	if (a->subnet.address != b->subnet.address)
		return a->subnet.address < b->subnet.address ? -1 : 1;
	if (a->subnet.prefix_length != b->subnet.prefix_length)
		return a->subnet.prefix_length < b->subnet.prefix_length ? -1 : 1;
	return (int)a->service - (int)b->service;
}

/* Deleting an element twice fails, and `*` and 0.0.0.0/0 are one element. */
static void sort_unique_from(struct elements *elements, size_t first)
{
	size_t kept = first;

	if (elements->count == first)
		return;
	qsort(elements->items + first, elements->count - first, sizeof(*elements->items), compare);
	for (size_t i = first; i < elements->count; i++)
		if (kept == first || compare(&elements->items[kept - 1], &elements->items[i]) != 0)
			elements->items[kept++] = elements->items[i];
	elements->count = kept;
}

void elements_add(struct elements *elements, struct element element)
{
	if (elements->count == elements->capacity) {
		size_t capacity = elements->capacity * 2 + 8;
		struct element *items = reallocarray(elements->items, capacity, sizeof(*items));

		if (!items) {
			elements->out_of_memory = true;
			return;
		}
		elements->items = items;
		elements->capacity = capacity;
	}
	elements->items[elements->count++] = element;
}

int elements_commit(struct elements *elements, struct netlink *nftables)
{
	if (elements->out_of_memory)
		netlink_fail(nftables, ENOMEM);
	elements->out_of_memory = false;
	sort_unique_from(elements, elements->committed);
	request_from(elements, elements->committed, nftables, NFT_MSG_NEWSETELEM);
	if (netlink_commit(nftables) == 0) {
		elements->committed = elements->count;
		return 0;
	}

	/* A long list takes several transactions. These split alike, and stop where those did. */
	int failure = errno;
	request_from(elements, elements->committed, nftables, NFT_MSG_DELSETELEM);
	(void)!netlink_commit(nftables);
	elements->count = elements->committed;
	errno = failure;
	return -1;
}

/* Adds to `out` what `from` has and `others` lacks. Both are sorted. */
static void add_difference(struct elements *out, const struct elements *from,
			   const struct elements *others)
{
	for (size_t i = 0; i < from->count; i++)
		if (!others->count || !bsearch(&from->items[i], others->items, others->count,
					       sizeof(*others->items), compare))
			elements_add(out, from->items[i]);
}

int elements_replace(struct elements *elements, struct elements *wanted, struct netlink *nftables)
{
	struct elements missing = { .interface = elements->interface }, surplus = missing;

	sort_unique_from(elements, 0);
	elements->committed = elements->count;
	sort_unique_from(wanted, 0);
	add_difference(&missing, wanted, elements);
	add_difference(&surplus, elements, wanted);
	missing.out_of_memory |= wanted->out_of_memory || surplus.out_of_memory;

	int result = elements_commit(&missing, nftables);
	free(missing.items);
	if (result < 0) {
		free(surplus.items);
		free(wanted->items);
		return -1;
	}
	free(elements->items);
	*elements = *wanted;
	elements->committed = elements->count;
	surplus.committed = surplus.count;
	if (elements_remove(&surplus, nftables) == 0)
		return 0;

	/* What the kernel still holds stays on the list, for the next change or the end. */
	int failure = errno;
	for (size_t i = 0; i < surplus.count; i++)
		elements_add(elements, surplus.items[i]);
	elements->committed = elements->count;
	free(surplus.items);
	errno = failure;
	return -1;
}

int elements_remove(struct elements *elements, struct netlink *nftables)
{
	elements->count = elements->committed;
	sort_unique_from(elements, 0);
	while (elements->count > 0) {
		size_t kept = elements->count - MIN(elements->count, ELEMENTS_PER_REMOVAL);

		/* They go all or none, so if one is missing, an earlier try took them all. */
		elements->committed = elements->count;
		request_from(elements, kept, nftables, NFT_MSG_DELSETELEM);
		if (netlink_commit(nftables) < 0 && errno != ENOENT)
			return -1;
		elements->count = kept;
	}
	free(elements->items);
	*elements = (struct elements){ 0 };
	return 0;
}
