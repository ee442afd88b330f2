/*
 * The manager's side of the network: the gateway namespace, its nftables table, each session's
 * veth pair, and the session-gateway process, which is restarted if it dies. All of it ends with
 * the manager; the next one attaches the surviving sessions again. Nothing here waits for the
 * gateway or believes it. IPv4 addresses are in host byte order.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "runtime/base/error.h"
#include "runtime/policy/proxy_settings.h"

/* Every session's resolver and default route. */
#define NETWORK_GATEWAY_ADDRESS "169.254.53.1"

#define NETWORK_DEFAULT_SYNTHETIC_NETWORK 0xc6120000U /* 198.18.0.0 */
#define NETWORK_DEFAULT_SYNTHETIC_PREFIX_LENGTH 15

/* How many hosts and ports one session can be waiting for decisions on. */
#define NETWORK_MAX_REQUESTS 32

struct event_base;
struct network;
struct network_link; /* one session's attachment */

enum network_event_type {
	NETWORK_ALLOWED, /* connected to a listed host */
	NETWORK_REFUSED, /* stopped by policy */
	NETWORK_FAILED,  /* listed, but did not resolve or answer */
	NETWORK_CLOSED,  /* an allowed connection ended */
	NETWORK_OMITTED, /* `count` events came too fast to be reported one by one */
};

/* The strings are printable UTF-8, never NULL, and valid during the call. */
struct network_event {
	enum network_event_type type;
	const char *protocol; /* "tcp", "udp", "icmp", "dns", ... */
	const char *host;     /* the name asked for, or else the address */
	uint16_t port;
	const char *address;                 /* the real address, if one was dialled or refused */
	const char *reason;                  /* REFUSED and FAILED: for people */
	uint64_t bytes_sent, bytes_received; /* CLOSED; OMITTED, for unreported connections */
	uint64_t count;                      /* OMITTED */
};

/*
 * A connection to a host in LIST_INSPECTED, accepted and dialled. The gateway keeps the real
 * sockets, and relays each to one of these unix streams, so all its limits hold for what passes.
 */
struct network_inspection {
	const char *host; /* a normalized name, or an IPv4 address */
	uint16_t port;
	int client_fd; /* the session's stream, from its first byte */
	int server_fd;
};

struct network_options {
	uid_t gateway_id; /* user and group of session-gateway */
	uint32_t synthetic_network;
	unsigned synthetic_prefix_length;

	const struct proxy_settings *proxy; /* borrowed until network_stop(), or NULL */

	/* `owner` is the link's. No hook is called for a link after network_detach(). */
	void (*on_event)(void *owner, const struct network_event *event);

	/* A listed name got its address for good. Store it, for network_restore_name(). */
	void (*on_name)(void *owner, const char *name, uint32_t address);

	/* A connection waits for network_decide(). The policy permits asking about it. */
	void (*on_ask)(void *owner, const char *host, uint16_t port);

	/* This much in all has counted against the egress budget. Store it for the next link. */
	void (*on_egress)(void *owner, uint64_t sent);

	/* Descriptors that it does not take with take_fd() are closed. It may be NULL. */
	void (*on_inspect)(void *owner, struct network_inspection *inspection);
};

/*
 * Tries out all that sessions need of the kernel, in namespaces that end with the call. It needs
 * root, and no manager. The error's remedy names a missing module.
 */
MUST_CHECK int network_check(struct error *err);

struct network *network_start(struct event_base *base, const struct network_options *options,
			      struct error *err);

/* Every link must have been detached. Returns when the gateway is gone; no flush calls back. */
void network_stop(struct network *network);

struct network_link_options {
	int netns_fd;                   /* the session's; not kept */
	const struct allowlist *policy; /* borrowed until it is replaced, or detached */
	void *owner;
	uint32_t address; /* 0 for a new session; its earlier one for a session taken up again */
	uint64_t egress_budget; /* bytes; 0 for none */
	uint64_t egress_sent;
};

/* Brings up `lo` and `eth0` in the session. On return its first packet is served with no stall. */
struct network_link *network_attach(struct network *network,
				    const struct network_link_options *options, struct error *err);

uint32_t network_link_address(const struct network_link *link);

/* Gives a session that was taken up again a name's earlier address. Call right after attaching. */
MUST_CHECK int network_restore_name(struct network_link *link, const char *name, uint32_t address,
				    struct error *err);

/*
 * Replaces the policy, and cuts the connections that it no longer allows. Those that a person
 * approved once are cut only if a deny entry of `revoked`, which may be NULL, covers them. It is in
 * force after network_flush(). It is so even on failure, but what it newly allows may be refused.
 */
MUST_CHECK int network_set_policy(struct network_link *link, const struct allowlist *policy,
				  const struct allowlist *revoked, struct error *err);

/* Lets the connections that wait for this host and port go on, or refuses them with `verdict`. */
void network_decide(struct network_link *link, const char *host, uint16_t port,
		    enum verdict verdict);

/* What has been counted against the egress budget. */
uint64_t network_link_egress(const struct network_link *link);

/* Cuts the session's connections and removes its set elements. Frees `link`. */
void network_detach(struct network_link *link);

/*
 * Calls `done` once, from the event loop, when everything that sessions have done so far has been
 * reported, or after a bounded wait if the gateway is stuck or dead. On failure it never calls.
 */
MUST_CHECK int network_flush(struct network *network, void (*done)(void *context), void *context);
