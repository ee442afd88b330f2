/* Whether a pull may connect to an endpoint, and to which of its addresses. */
#pragma once

#include "images/pull/endpoint.h"
#include "runtime/policy/proxy_settings.h"

#define DESTINATION_MAX_ADDRESSES 16

struct destination_policy {
	struct allowlist *ceiling; /* NULL for the operator */
	struct proxy_server proxy;

	/* Sets of hosts, held as deny entries, which match special addresses too. Or NULL. */
	struct allowlist *plain_http, *proxy_except;
};

struct address_list {
	struct in6_addr at[DESTINATION_MAX_ADDRESSES];
	size_t count;
};

struct destination {
	struct address_list checked; /* empty if the proxy resolves the name */
	struct address_list proxy;   /* empty if the connection is direct */
};

/* Checks the name before it is resolved. `err->errnum` is EAGAIN if trying again may help. */
MUST_CHECK int destination_find(const struct destination_policy *policy, const struct endpoint *to,
				struct destination *out, struct error *err);

/* For `to` itself if it is an address, or else one that its name led to. It does no I/O. */
enum verdict destination_check_address(const struct destination_policy *policy,
				       const struct endpoint *to, const struct in6_addr *address,
				       bool is_local);

bool destination_is_in(const struct allowlist *set, const struct endpoint *to);
