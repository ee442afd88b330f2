#include "netns/gateway/destination.h"

#include <arpa/inet.h>

#include "netns/gateway/host_route.h"
#include "netns/gateway/ip_address.h"
#include "runtime/base/text.h"

struct destination destination_of(const struct session *session, uint32_t address, uint16_t port)
{
	const char *name = synthetic_name(&session->names, address);
	struct destination to = { .address = address, .port = port, .named = name };

	if (name)
		text_copy(to.host, sizeof(to.host), name);
	else
		inet_ntop(AF_INET, &(uint32_t){ htonl(address) }, to.host, sizeof(to.host));
	return to;
}

static enum verdict check_address(const struct session *session, const struct destination *to)
{
	struct in6_addr address = ip_address_from_ipv4(to->address);

	return allowlist_check_address(session->policy, to->address, to->port,
				       host_route_is_local(&address));
}

const char *destination_refusal(const struct session *session, const struct destination *to)
{
	if (to->address == GATEWAY_ADDRESS)
		return "the gateway serves only DNS";
	if (is_session_address(to->address))
		return "sessions cannot reach each other";
	if (!to->named && subnet_holds(session->names.range, to->address))
		return "no lookup in this session returned this address";

	enum verdict verdict = to->named ? allowlist_check_name(session->policy, to->host, to->port)
					 : check_address(session, to);
	return verdict == VERDICT_ALLOWED ? NULL : verdict_reason(verdict);
}

struct network_event destination_event(const struct destination *to, enum network_event_type type,
				       const char *reason)
{
	return (struct network_event){ .type = type,
				       .protocol = "tcp",
				       .host = to->host,
				       .port = to->port,
				       .reason = reason };
}
