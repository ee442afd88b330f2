/* The operator's upstream HTTP proxy. docs/network.md describes the keys. */
#pragma once

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"

#define PROXY_CREDENTIALS_SIZE 768

/* It holds no pointer, so it can be sent to the gateway. */
struct proxy_server {
	char host[HOST_NAME_SIZE];                /* a name or an IPv4 address; "" for no proxy */
	char credentials[PROXY_CREDENTIALS_SIZE]; /* USER:PASSWORD, or "" */
	uint16_t port;
	bool resolves; /* it is given names, and not addresses that we have checked */
};

/* Zeroed, there is no proxy. */
struct proxy_settings {
	struct proxy_server server;
	json_t *except; /* borrowed, or NULL */
};

field_reader field_proxy; /* struct proxy_settings */

/* Returns a list whose deny entries are the hosts that do not go through the proxy. */
struct allowlist *proxy_settings_exceptions(const struct proxy_settings *settings,
					    struct error *err);
