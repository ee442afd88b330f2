#include "images/pull/destination.h"

#include <netdb.h>
#include <string.h>

#include "runtime/confine/host_route.h"
#include "runtime/policy/address.h"

static uint32_t ipv4_of(const struct in6_addr *mapped)
{
	return ntohl(mapped->s6_addr32[3]);
}

static bool has_address(const struct allowlist *set, const struct in6_addr *address, uint16_t port)
{
	return set && IN6_IS_ADDR_V4MAPPED(address) &&
	       allowlist_check_address(set, ipv4_of(address), port, false) == VERDICT_DENIED;
}

bool destination_is_in(const struct allowlist *set, const struct endpoint *to)
{
	if (to->is_address)
		return has_address(set, &to->address, to->port);
	return set && allowlist_check_name(set, to->host, to->port) == VERDICT_DENIED;
}

enum verdict destination_check_address(const struct destination_policy *policy,
				       const struct endpoint *to, const struct in6_addr *address,
				       bool is_local)
{
	if (!policy->ceiling)
		return address_classify6(address) == ADDRESS_METADATA ? VERDICT_SPECIAL_ADDRESS
								      : VERDICT_ALLOWED;
	if (!to->is_address)
		return allowlist_check_resolved(policy->ceiling, address, to->port, is_local);

	/* No entry can name an IPv6 address. */
	if (!IN6_IS_ADDR_V4MAPPED(address))
		return VERDICT_UNLISTED;
	return allowlist_check_address(policy->ceiling, ipv4_of(address), to->port, is_local);
}

static int refuse(const struct destination_policy *policy, const struct endpoint *to,
		  enum verdict verdict, struct error *err)
{
	const char *reason = "is not within this tenant's ceiling";

	if (!policy->ceiling)
		return error_set(err, ERROR_FORBIDDEN, "%s is at a cloud's metadata address",
				 to->name);
	if (verdict == VERDICT_DENIED)
		reason = "is denied by this tenant's ceiling";
	if (verdict == VERDICT_SPECIAL_ADDRESS)
		reason = "is at a private or special address, which this tenant's ceiling does not "
			 "grant";
	error_set(err, ERROR_FORBIDDEN, "%s %s", to->name, reason);
	return error_remedy(err, "ask the operator to permit it");
}

static void append(struct address_list *list, struct in6_addr address)
{
	if (list->count < COUNT_OF(list->at))
		list->at[list->count++] = address;
}

/* IPv4 first, as in the gateway. */
static void collect(const struct addrinfo *found, struct address_list *out)
{
	for (const struct addrinfo *at = found; at; at = at->ai_next)
		if (at->ai_family == AF_INET)
			append(out,
			       endpoint_map_ipv4(((struct sockaddr_in *)at->ai_addr)->sin_addr));
	for (const struct addrinfo *at = found; at; at = at->ai_next)
		if (at->ai_family == AF_INET6)
			append(out, ((struct sockaddr_in6 *)at->ai_addr)->sin6_addr);
}

static int resolve(const char *host, struct address_list *out, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *found;

	/* It may be spoken to in the clear, so no resolver has a say. */
	if (strcmp(host, "localhost") == 0) {
		append(out, endpoint_map_ipv4((struct in_addr){ htonl(INADDR_LOOPBACK) }));
		append(out, in6addr_loopback);
		return 0;
	}

	int failure = getaddrinfo(host, NULL, &hints, &found);
	if (failure) {
		error_set(err, ERROR_UNAVAILABLE, "cannot resolve %s: %s", host,
			  gai_strerror(failure));
		err->errnum = failure == EAI_AGAIN ? EAGAIN : 0;
		return error_remedy(err, "check the name, and the resolver of the manager's host");
	}
	collect(found, out);
	freeaddrinfo(found);
	return 0;
}

static int find_checked(const struct destination_policy *policy, const struct endpoint *to,
			struct address_list *out, struct error *err)
{
	struct address_list all = { 0 };
	enum verdict refusal = VERDICT_ALLOWED;

	if (to->is_address)
		append(&all, to->address);
	else if (resolve(to->host, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < all.count; i++) {
		const struct in6_addr *address = &all.at[i];

		/* Entries name only IPv4 addresses, so a host's other ones could get round them. */
		if (refusal != VERDICT_ALLOWED && !IN6_IS_ADDR_V4MAPPED(address))
			break;

		enum verdict verdict = destination_check_address(
			policy, to, address, policy->ceiling && host_route_is_local(address));
		if (verdict == VERDICT_ALLOWED)
			append(out, *address);
		else
			refusal = verdict;
	}
	return out->count ? 0 : refuse(policy, to, refusal, err);
}

int destination_find(const struct destination_policy *policy, const struct endpoint *to,
		     struct destination *out, struct error *err)
{
	bool is_proxied = *policy->proxy.host && !endpoint_is_loopback(to) &&
			  !destination_is_in(policy->proxy_except, to);
	enum verdict verdict = policy->ceiling && !to->is_address
				       ? allowlist_check_name(policy->ceiling, to->host, to->port)
				       : VERDICT_ALLOWED;

	*out = (struct destination){ 0 };
	if (verdict != VERDICT_ALLOWED)
		return refuse(policy, to, verdict, err);
	if (!is_proxied || !policy->proxy.resolves || to->is_address) {
		if (find_checked(policy, to, &out->checked, err) < 0)
			return -1;
		is_proxied &= !has_address(policy->proxy_except, out->checked.at, to->port);
	}
	if (is_proxied && resolve(policy->proxy.host, &out->proxy, err) < 0)
		return error_prefix(err, "the proxy");
	return 0;
}
