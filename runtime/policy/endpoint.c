#include "runtime/policy/endpoint.h"

#include <arpa/inet.h>

#include "runtime/base/text.h"
#include "runtime/policy/address.h"

static struct host_pattern pattern_for(const char *host, uint16_t port)
{
	struct host_pattern pattern = { .kind = PATTERN_NAME, .port = port };
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return (struct host_pattern){ .kind = PATTERN_NETWORK,
					      .address = ntohl(address.s_addr),
					      .prefix_length = 32,
					      .port = port };
	text_copy(pattern.name, sizeof(pattern.name), host);
	return pattern;
}

enum verdict endpoint_verdict(const struct allowlist *list, const char *host, uint16_t port)
{
	struct host_pattern pattern = pattern_for(host, port);

	return pattern.kind == PATTERN_NETWORK
		       ? allowlist_check_address(list, pattern.address, port, false)
		       : allowlist_check_name(list, host, port);
}

bool endpoint_is_inspected(const struct allowlist *list, const char *host, uint16_t port)
{
	struct host_pattern pattern = pattern_for(host, port);

	return allowlist_covers(list, LIST_INSPECTED, &pattern);
}

/* Port 0 would mean every port, and 0x7f.1 would hide from the person what it stands for. */
bool endpoint_may_ask(const struct allowlist *list, const char *host, uint16_t port)
{
	struct host_pattern pattern = pattern_for(host, port);
	bool is_plain = pattern.kind == PATTERN_NETWORK
				? address_classify(pattern.address) == ADDRESS_PUBLIC
				: !host_name_is_numeric(host);

	return allowlist_asking(list).on && port && is_plain &&
	       verdict_is_unlisted(endpoint_verdict(list, host, port)) &&
	       allowlist_within(list, LIST_CEILING, &pattern);
}
