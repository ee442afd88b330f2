#include "netns/gateway/destination.h"

#include <arpa/inet.h>

#include "runtime/base/embedded_address.h"
#include "runtime/base/text.h"
#include "runtime/confine/host_route.h"
#include "runtime/policy/endpoint.h"
#include "runtime/policy/mock.h"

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

/* The host's own address is never just "unlisted", or it would be asked about, and suggested. */
static enum verdict check_address(const struct allowlist *policy, const struct destination *to)
{
	struct in6_addr address = address_from_ipv4(to->address);
	bool is_local = host_route_is_local(&address);
	enum verdict verdict =
		allowlist_check_address(policy, to->address, destination_service(to), is_local);

	return is_local && verdict_is_unlisted(verdict) ? VERDICT_SPECIAL_ADDRESS : verdict;
}

static enum verdict check(const struct allowlist *policy, const struct destination *to)
{
	return to->named ? allowlist_check_name(policy, to->host, destination_service(to))
			 : check_address(policy, to);
}

/* What no list or approval can change. */
static const char *obstacle(const struct session *session, const struct destination *to)
{
	if (to->address == GATEWAY_ADDRESS)
		return "the gateway serves only DNS";
	if (is_session_address(to->address))
		return "sessions cannot reach each other";
	if (!to->named && subnet_holds(session->names.range, to->address))
		return "no lookup in this session returned this address";
	return meter_room(&session->egress) ? NULL : verdict_reason(VERDICT_EGRESS_SPENT);
}

uint16_t destination_mock(const struct session *session, const struct destination *to)
{
	return to->named && !to->udp ? mock_find(session->policy, to->host, to->port) : 0;
}

const char *destination_refusal(const struct session *session, const struct destination *to)
{
	const char *reason = obstacle(session, to);

	if (reason)
		return reason;

	enum verdict verdict = check(session->policy, to);
	return verdict == VERDICT_ALLOWED || (to->approved && verdict_is_unlisted(verdict))
		       ? NULL
		       : verdict_reason(verdict);
}

const char *destination_review(const struct session *session, const struct destination *to,
			       const struct in6_addr *peer)
{
	const char *reason = destination_refusal(session, to);

	if (reason || IN6_IS_ADDR_UNSPECIFIED(peer))
		return reason;

	const struct in6_addr loopback = address_from_ipv4(INADDR_LOOPBACK);
	if (IN6_ARE_ADDR_EQUAL(peer, &loopback) && destination_mock(session, to))
		return NULL;

	enum verdict verdict = allowlist_check_resolved(
		session->policy, peer, destination_service(to), host_route_is_local(peer));
	return verdict == VERDICT_ALLOWED ? NULL : verdict_reason(verdict);
}

bool destination_may_ask(const struct session *session, const struct destination *to)
{
	return !to->udp && !to->approved && endpoint_may_ask(session->policy, to->host, to->port) &&
	       !obstacle(session, to) && verdict_is_unlisted(check(session->policy, to));
}

void destination_revoke(struct session *session, const struct allowlist *revoked)
{
	struct connection *each;

	LIST_FOREACH(each, &session->connections, entry)
		if (each->to && each->to->approved && check(revoked, each->to) == VERDICT_DENIED)
			each->to->approved = false;
}

struct network_event destination_event(const struct destination *to, enum network_event_type type,
				       const char *reason)
{
	return (struct network_event){ .type = type,
				       .protocol = to->udp ? "udp" : "tcp",
				       .host = to->host,
				       .port = to->port,
				       .reason = reason };
}
