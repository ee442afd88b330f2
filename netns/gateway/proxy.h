/* The operator's upstream HTTP proxy: which connections go through it, and its protocol. No I/O. */
#pragma once

#include "runtime/policy/proxy_settings.h"

#define PROXY_MAX_REQUEST 2048
#define PROXY_MAX_REPLY 8192

/* Zeroed, there is none. */
struct proxy {
	struct proxy_server server;
	struct allowlist *exceptions; /* its deny entries */
};

/* For a TCP connection. `name` is NULL if the session gave an address. */
bool proxy_carries_name(const struct proxy *proxy, const char *name, uint16_t port);

/* A special address that was granted is one on our own network, not the proxy's. */
bool proxy_carries_address(const struct proxy *proxy, const struct in6_addr *address, uint16_t port,
			   bool is_local);

/* `host` is a normalized name, or an address of either family. Returns the length. */
size_t proxy_request(char out[PROXY_MAX_REQUEST], const struct proxy_server *server,
		     const char *host, uint16_t port);

/*
 * Reads the start of a reply. Returns 0 if its head is not whole yet, -1 if it is not HTTP, and
 * else its status, with the head's length in `*head_length`.
 */
int proxy_reply_status(const char *data, size_t length, size_t *head_length);
