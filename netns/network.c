/*
 * The manager decides and the gateway carries out. Asked for a name, the gateway asks the manager,
 * which checks the allow list, picks the address and adds the set elements. So the manager holds
 * all that a new gateway needs, and no message from the gateway can open an unlisted name.
 */
#include "netns/network.h"

#include "netns/link.h"
#include "netns/policy_transfer.h"
#include "runtime/policy/endpoint.h"

static int announce_proxy(const struct network *network)
{
	const struct proxy_settings *proxy = network->options.proxy;
	struct error ignored;

	if (!proxy || !*proxy->server.host)
		return 0;

	AUTO_ALLOWLIST struct allowlist *exceptions = proxy_settings_exceptions(proxy, &ignored);
	int fd = exceptions ? policy_transfer_write(exceptions) : -1;
	if (fd >= 0)
		gateway_process_send(network->gateway, GATEWAY_PROXY, &proxy->server,
				     sizeof(proxy->server), fd);
	return fd < 0 ? -1 : 0;
}

static void on_start(void *context, struct gateway_process *gateway)
{
	struct network *network = context;

	network->gateway = gateway;
	if (announce_proxy(network) < 0)
		gateway_process_replace(gateway, "could not be sent the proxy");
	for (size_t slot = 0; slot < SESSION_SLOTS; slot++)
		if (network->links[slot] && network_link_announce(network->links[slot]) < 0)
			gateway_process_replace(gateway, "could not be sent a session");
}

static void on_event(struct network_link *link, const struct gateway_event *report)
{
	const struct network_event event = { .type = report->type,
					     .protocol = report->protocol,
					     .host = report->host,
					     .port = report->port,
					     .address = report->address,
					     .reason = report->reason,
					     .bytes_sent = report->bytes_sent,
					     .bytes_received = report->bytes_received,
					     .count = report->count };

	link->network->options.on_event(link->owner, &event);
}

/* The policy may have changed while the question was on its way. */
static void on_ask(struct network_link *link, const struct gateway_target *target)
{
	if (endpoint_may_ask(link->policy, target->host, target->port))
		link->network->options.on_ask(link->owner, target->host, target->port);
	else
		network_decide(link, target->host, target->port,
			       endpoint_verdict(link->policy, target->host, target->port));
}

static void on_inspect(struct network_link *link, struct message *message)
{
	const struct gateway_target *target = message->payload;
	struct network_inspection inspection = { target->host, target->port,
						 take_fd(&message->fds[0]),
						 take_fd(&message->fds[1]) };

	if (link->network->options.on_inspect &&
	    endpoint_is_inspected(link->policy, target->host, target->port))
		link->network->options.on_inspect(link->owner, &inspection);
	close_fd(&inspection.client_fd);
	close_fd(&inspection.server_fd);
}

/* Each of these payloads starts with its link. */
static void on_message(void *network, struct message *message)
{
	const union gateway_payload *payload = message->payload;
	struct network_link *link = network_link_find(network, payload->link);

	if (!link)
		return;
	if (message->type == GATEWAY_LOOKUP)
		network_link_look_up(link, payload->name.name);
	else if (message->type == GATEWAY_EVENT)
		on_event(link, &payload->event);
	else if (message->type == GATEWAY_ASK)
		on_ask(link, &payload->target);
	else if (message->type == GATEWAY_EGRESS)
		network_link_count(link, payload->egress.sent);
	else if (message->type == GATEWAY_INSPECT)
		on_inspect(link, message);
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
							 .on_start = on_start,
							 .on_message = on_message,
							 .context = network };
	network->options = *options;
	network->leftovers =
		(struct leftovers){ .base = base, .nftables = network->fabric.nftables };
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
	leftovers_release(&network->leftovers);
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

	AUTO_CLOSE int netns_fd = fabric_new_namespace(err);
	bool works = netns_fd >= 0 && fabric_connect(&fabric, netns_fd, SESSION_NETWORK, err) >= 0;
	fabric_close(&fabric);
	return works ? 0 : -1;
}
