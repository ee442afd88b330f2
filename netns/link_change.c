/* What changes while a session is attached: its policy, its approvals, and what it has sent. */
#include <string.h>
#include <sys/param.h>

#include "netns/openings.h"
#include "netns/policy_transfer.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"

static int reopen(struct network_link *link)
{
	struct elements wanted = { .interface = link->id.interface };

	openings_add_all(&wanted, link);
	return elements_replace(&link->elements, &wanted, link->network->fabric.nftables);
}

/* A gateway that cannot be told must not go on with the old policy. Its successor is told. */
static void send_list(struct network_link *link, enum gateway_message_type type,
		      const struct allowlist *list)
{
	int fd = policy_transfer_write(list);

	if (fd < 0)
		gateway_process_replace(link->network->gateway, "could not be sent a new policy");
	else
		gateway_process_send(link->network->gateway, type, &link->id, sizeof(link->id), fd);
}

static void keep_if_listed(void *context, const char *name, uint32_t address)
{
	struct network_link *link = context;

	if (allowlist_visit_ports(link->policy, name, NULL, NULL) > 0 &&
	    synthetic_keep(&link->names, address))
		link->network->options.on_name(link->owner, name, address);
}

int network_set_policy(struct network_link *link, const struct allowlist *policy,
		       const struct allowlist *revoked, struct error *err)
{
	link->policy = policy;
	if (revoked)
		send_list(link, GATEWAY_REVOKE, revoked);
	send_list(link, GATEWAY_POLICY, policy);
	synthetic_visit(&link->names, keep_if_listed, link);
	return reopen(link) < 0 ? error_sys(err, "cannot change the session's packet filter") : 0;
}

void network_decide(struct network_link *link, const char *host, uint16_t port,
		    enum verdict verdict)
{
	struct gateway_target decision = { .link = link->id, .verdict = verdict, .port = port };

	text_copy(decision.host, sizeof(decision.host), host);
	gateway_process_send(link->network->gateway, GATEWAY_DECISION, &decision, sizeof(decision),
			     -1);
}

void network_link_count(struct network_link *link, uint64_t sent)
{
	sent = MIN(sent, link->egress_budget);
	if (sent <= link->egress_sent)
		return;
	link->egress_sent = sent;
	if (sent == link->egress_budget && reopen(link) < 0)
		log_line("cannot close a session's packet filter: %s", strerror(errno));
	link->network->options.on_egress(link->owner, sent);
}

uint64_t network_link_egress(const struct network_link *link)
{
	return link->egress_sent;
}
