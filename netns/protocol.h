/*
 * What the manager and session-gateway say to each other. The manager gives orders. The gateway
 * only asks and reports, and the manager passes all of that through protocol_distrust().
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "netns/layout.h"
#include "netns/network.h"
#include "runtime/base/message.h"

#define GATEWAY_PROTOCOL_VERSION 2

/* The sockets that the gateway inherits, in this order, after its control socket. */
enum gateway_socket {
	SOCKET_DNS_UDP,
	SOCKET_DNS_TCP,
	SOCKET_RELAY,
	SOCKET_RESPONDER,
	SOCKET_DATAGRAMS,
	SOCKET_REFUSAL_LOG,
	SOCKET_REPLIES, /* raw, for sending UDP from any address and port */
	SOCKET_COUNT,
};

#define GATEWAY_CONTROL_FD 3
#define GATEWAY_SOCKET_FD(socket) (GATEWAY_CONTROL_FD + 1 + (socket))

enum gateway_message_type {
	/* From the manager. */
	GATEWAY_ATTACH = 1, /* attach, and a descriptor from policy_transfer_write() */
	GATEWAY_DETACH,     /* link */
	GATEWAY_NAME,       /* name: its elements are in place. Address 0: it cannot have one. */
	GATEWAY_SERVE,      /* nothing: every session from before this gateway has been told */
	GATEWAY_FLUSH,      /* serial */
	GATEWAY_POLICY,     /* link, and a descriptor as above: the session's new policy */
	GATEWAY_REVOKE,     /* the same: its deny entries end the approvals that they cover */
	GATEWAY_DECISION,   /* target: answers GATEWAY_ASK */
	GATEWAY_PROXY,      /* proxy, and a list whose deny entries are the exceptions */

	/* From the gateway. */
	GATEWAY_LOOKUP,  /* name, with no address: asks for GATEWAY_NAME */
	GATEWAY_EVENT,   /* event */
	GATEWAY_FLUSHED, /* serial: answers every flush up to it */
	GATEWAY_ASK,     /* target */
	GATEWAY_EGRESS,  /* egress */
	GATEWAY_INSPECT, /* target, and the two descriptors of struct network_inspection */
};

/* An address is used again in the end; an interface index never is. */
struct link_id {
	uint32_t address;
	uint32_t interface;
};

struct gateway_attach {
	struct link_id link;
	struct subnet synthetic;
	uint64_t egress_budget, egress_sent;
};

struct gateway_target {
	struct link_id link;
	uint16_t verdict; /* enum verdict, in a decision */
	uint16_t port;
	char host[HOST_NAME_SIZE + 2];
};

struct gateway_egress {
	struct link_id link;
	uint64_t sent; /* in all */
};

struct gateway_name {
	struct link_id link;
	uint32_t address;
	char name[HOST_NAME_SIZE + 2];
};

struct gateway_event {
	struct link_id link;
	uint64_t bytes_sent, bytes_received, count;
	uint32_t type; /* enum network_event_type */
	uint16_t port;
	char protocol[10];
	char host[HOST_NAME_SIZE + 2];
	char address[INET6_ADDRSTRLEN + 2];
	char reason[400];
};

union gateway_payload {
	struct link_id link;
	struct gateway_attach attach;
	struct gateway_name name;
	struct gateway_event event;
	struct gateway_target target;
	struct gateway_egress egress;
	struct proxy_server proxy;
	uint64_t serial;
};

/*
 * Checks a message from the gateway, whose payload is a union gateway_payload. If it returns true,
 * a name or host is normalized, and an event has a known type and printable, terminated text.
 */
MUST_CHECK bool protocol_distrust(struct message *message);
