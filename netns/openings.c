/*
 * A session that asks has every TCP port open as far as the relay, which holds what is unlisted.
 * One whose egress budget is spent has none open, so that UDP too is refused at once.
 */
#include "netns/openings.h"

struct opening {
	struct elements *elements;
	const struct network_link *link;
	struct subnet address;
};

static bool is_spent(const struct network_link *link)
{
	return link->egress_budget && link->egress_sent >= link->egress_budget;
}

static bool asks(const struct network_link *link)
{
	return allowlist_asking(link->policy).on && !is_spent(link);
}

void openings_add_address(struct elements *elements, const struct network_link *link,
			  uint32_t address)
{
	elements_add(elements, (struct element){ SET_LOOKED_UP, { address, 32 }, 0 });
	if (asks(link))
		elements_add(elements, (struct element){ SET_NAMES, { address, 32 }, 0 });
}

static void open_port(void *context, uint32_t service)
{
	const struct opening *opening = context;

	elements_add(opening->elements, (struct element){ SET_NAMES, opening->address, service });
}

void openings_add_name(struct elements *elements, const struct network_link *link, const char *name,
		       uint32_t address)
{
	if (!is_spent(link))
		allowlist_visit_ports(link->policy, name, open_port,
				      &(struct opening){ elements, link, { address, 32 } });
}

static void open_name(void *context, const char *name, uint32_t address)
{
	const struct opening *opening = context;

	openings_add_address(opening->elements, opening->link, address);
	openings_add_name(opening->elements, opening->link, name, address);
}

static void add_subnets(struct elements *elements, const struct allowlist *policy,
			enum list_side side, enum element_set set)
{
	for (size_t i = 0; i < allowlist_count(policy, side); i++) {
		const struct host_pattern *entry = allowlist_entry(policy, side, i);
		struct element element = { set,
					   { entry->address, entry->prefix_length },
					   host_pattern_service(entry) };

		if (entry->kind != PATTERN_NETWORK && entry->kind != PATTERN_ANY)
			continue;
		elements_add(elements, element);
		element.service |= SERVICE_UDP;
		if (side == LIST_DENY)
			elements_add(elements, element);
	}
}

void openings_add_all(struct elements *elements, const struct network_link *link)
{
	static const enum element_set rates[] = { SET_LOG_RATE, SET_QUERY_RATE, SET_CONNECT_RATE,
						  SET_DATAGRAM_RATE };

	elements_add(elements, (struct element){ SET_SOURCES, { link->id.address, 32 }, 0 });
	for (size_t i = 0; i < COUNT_OF(rates); i++)
		elements_add(elements, (struct element){ .set = rates[i] });
	add_subnets(elements, link->policy, LIST_DENY, SET_DENIED);
	if (!is_spent(link))
		add_subnets(elements, link->policy, LIST_ALLOW, SET_ALLOWED);
	if (asks(link))
		elements_add(elements, (struct element){ .set = SET_ALLOWED });
	synthetic_visit(&link->names, open_name,
			&(struct opening){ .elements = elements, .link = link });
}
