/*
 * The manager decides and the gateway carries out. Asked for a name, the gateway asks the manager,
 * which checks the allow list, picks the address and adds the set elements. So the manager holds
 * all that a new gateway needs, and no message from the gateway can open an unlisted name.
 */
#include "netns/network.h"

#include "netns/link.h"

static void on_restart(void *context)
{
	struct network *network = context;

	for (size_t slot = 0; slot < SESSION_SLOTS; slot++)
		if (network->links[slot] && network_link_announce(network->links[slot]) < 0)
			gateway_process_replace(network->gateway, "could not be sent a session");
}

static void on_lookup(void *network, const struct gateway_name *lookup)
{
	struct network_link *link = network_link_find(network, lookup->link);

	if (link)
		network_link_look_up(link, lookup->name);
}

static void on_event(void *context, const struct gateway_event *report)
{
	struct network *network = context;
	struct network_link *link = network_link_find(network, report->link);
	const struct network_event event = { .type = report->type,
					     .protocol = report->protocol,
					     .host = report->host,
					     .port = report->port,
					     .address = report->address,
					     .reason = report->reason,
					     .bytes_sent = report->bytes_sent,
					     .bytes_received = report->bytes_received,
					     .count = report->count };

	if (link)
		network->options.on_event(link->owner, &event);
}

struct network *network_start(struct event_base *base, const struct network_options *options,
			      struct error *err)
{
	struct subnet synthetic = network_synthetic_range(options);
	AUTO_FREE struct network *network = calloc(1, sizeof(*network));

	if (!network) {
		error_sys(err, "cannot start the network");
		return NULL;
	}
	if (synthetic_check_range(synthetic, err) < 0 ||
	    fabric_open(&network->fabric, synthetic, err) < 0)
		return NULL;

	const struct gateway_process_options gateway = { .id = options->gateway_id,
							 .sockets = network->fabric.sockets,
							 .on_restart = on_restart,
							 .on_lookup = on_lookup,
							 .on_event = on_event,
							 .context = network };
	network->options = *options;
	network->gateway = gateway_process_start(base, &gateway, err);
	if (!network->gateway) {
		fabric_close(&network->fabric);
		return NULL;
	}
	return take_ptr(&network);
}

void network_stop(struct network *network)
{
	gateway_process_stop(network->gateway);
	fabric_close(&network->fabric);
	free(network);
}

int network_flush(struct network *network, void (*done)(void *context), void *context)
{
	return gateway_process_flush(network->gateway, done, context);
}

int network_check(struct error *err)
{
	const struct subnet synthetic = { NETWORK_DEFAULT_SYNTHETIC_NETWORK,
					  NETWORK_DEFAULT_SYNTHETIC_PREFIX_LENGTH };
	struct fabric fabric;

	if (fabric_open(&fabric, synthetic, err) < 0)
		return -1;

	AUTO_CLOSE int netns_fd = fabric_new_namespace(&fabric, err);
	bool works = netns_fd >= 0 && fabric_connect(&fabric, netns_fd, SESSION_NETWORK, err) >= 0;
	fabric_close(&fabric);
	return works ? 0 : -1;
}
