#include "netns/link.h"

#include <string.h>

#include "netns/openings.h"
#include "netns/policy_transfer.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

struct network_link *network_link_find(const struct network *network, struct link_id id)
{
	struct network_link *link = is_session_address(id.address)
					    ? network->links[id.address - SESSION_NETWORK]
					    : NULL;

	return link && link->id.interface == id.interface ? link : NULL;
}

uint32_t network_link_address(const struct network_link *link)
{
	return link->id.address;
}

static void announce_name(void *context, const char *name, uint32_t address)
{
	struct network_link *link = context;
	struct gateway_name message = { .link = link->id, .address = address };

	text_copy(message.name, sizeof(message.name), name);
	gateway_process_send(link->network->gateway, GATEWAY_NAME, &message, sizeof(message), -1);
}

int network_link_announce(struct network_link *link)
{
	const struct gateway_attach message = { link->id,
						network_synthetic_range(&link->network->options),
						link->egress_budget, link->egress_sent };
	int fd = policy_transfer_write(link->policy);

	if (fd < 0)
		return -1;
	gateway_process_send(link->network->gateway, GATEWAY_ATTACH, &message, sizeof(message), fd);
	synthetic_visit(&link->names, announce_name, link);
	return 0;
}

/* The name is recorded first, so that no address with elements can go to another listed name. */
static int bind_name(struct network_link *link, const char *name, uint32_t address)
{
	bool recycled = synthetic_name(&link->names, address);

	if (synthetic_assign(&link->names, address, name) < 0)
		return -1;
	if (!recycled)
		openings_add_address(&link->elements, link, address);
	openings_add_name(&link->elements, link, name, address);
	return elements_commit(&link->elements, link->network->fabric.nftables);
}

void network_link_look_up(struct network_link *link, const char *name)
{
	bool listed = allowlist_visit_ports(link->policy, name, NULL, NULL) > 0;
	uint32_t address = synthetic_next(&link->names, listed);

	if (address && bind_name(link, name, address) < 0) {
		log_line("cannot give %s an address: %s", name, strerror(errno));
		address = 0;
	}
	announce_name(link, name, address);
	if (address && listed)
		link->network->options.on_name(link->owner, name, address);
}

int network_restore_name(struct network_link *link, const char *name, uint32_t address,
			 struct error *err)
{
	char normal[HOST_NAME_SIZE];

	if (!host_name_normalize(normal, name, strlen(name)))
		return error_set(err, ERROR_INVALID, "\"%s\" is not a host name", name);
	if (!synthetic_is_vacant(&link->names, address))
		return error_set(
			err, ERROR_CONFLICT,
			"the earlier address of %s is taken, or outside the synthetic range",
			normal);
	if (bind_name(link, normal, address) < 0)
		return error_sys(err, "cannot give %s its earlier address", normal);
	synthetic_keep(&link->names, address);
	announce_name(link, normal, address);
	return 0;
}

/* Returns the slot of the address that the session is to have. */
static int choose_slot(struct network *network, uint32_t wanted, struct error *err)
{
	if (wanted && (!is_session_address(wanted) || network->links[wanted - SESSION_NETWORK]))
		return error_set(err, ERROR_CONFLICT, "the session's earlier address is not free");
	if (wanted)
		return wanted - SESSION_NETWORK;

	for (uint32_t tried = 0; tried < SESSION_SLOTS; tried++) {
		network->last_slot = (network->last_slot + 1) % SESSION_SLOTS;
		if (!network->links[network->last_slot])
			return network->last_slot;
	}
	error_set(err, ERROR_UNAVAILABLE, "all %u session addresses are in use", SESSION_SLOTS);
	return error_remedy(err, "destroy some sessions");
}

/* The gateway hears first: a session that is taken up again may be sending already. */
static int admit(struct network_link *link)
{
	if (network_link_announce(link) < 0)
		return -1;
	openings_add_all(&link->elements, link);
	return elements_commit(&link->elements, link->network->fabric.nftables);
}

struct network_link *network_attach(struct network *network,
				    const struct network_link_options *options, struct error *err)
{
	int slot = choose_slot(network, options->address, err);
	if (slot < 0)
		return NULL;

	uint32_t address = SESSION_NETWORK + slot;
	int interface = fabric_connect(&network->fabric, options->netns_fd, address, err);
	if (interface < 0)
		return NULL;

	struct network_link *link = malloc(sizeof(*link));
	if (!link) {
		error_sys(err, "cannot attach the session to the network");
		return NULL;
	}
	*link = (struct network_link){ .network = network,
				       .id = { address, interface },
				       .policy = options->policy,
				       .owner = options->owner,
				       .egress_budget = options->egress_budget,
				       .egress_sent = options->egress_sent,
				       .elements = { .interface = interface } };
	synthetic_init(&link->names, network_synthetic_range(&network->options));
	network->links[slot] = link;
	if (admit(link) < 0) {
		error_sys(err, "cannot apply the session's allow list");
		network_detach(take_ptr(&link));
	}
	return link;
}

/*
 * The link stays up and routed until the session's namespace ends. Deleting it would take tens of
 * milliseconds. Taking it down would stop the gateway's resets, and a socket that gets none keeps
 * that namespace alive for minutes. With its elements gone, nothing from it is accepted.
 */
void network_detach(struct network_link *link)
{
	struct network *network = link->network;

	leftovers_remove(&network->leftovers, &link->elements);
	gateway_process_send(network->gateway, GATEWAY_DETACH, &link->id, sizeof(link->id), -1);
	network->links[link->id.address - SESSION_NETWORK] = NULL;
	synthetic_release(&link->names);
	free(link);
}
