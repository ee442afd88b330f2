/* Keeps one session-gateway running, and replaces one that dies, hangs or talks nonsense. */
#pragma once

#include "netns/protocol.h"

struct gateway_process;

struct gateway_process_options {
	uid_t id;
	const int *sockets; /* SOCKET_COUNT of them, borrowed */

	/* A new gateway knows nothing: send it the proxy, and every session. */
	void (*on_start)(void *context, struct gateway_process *process);

	/* It has been through protocol_distrust(). Descriptors that are not taken are closed. */
	void (*on_message)(void *context, struct message *message);
	void *context;
};

struct gateway_process *gateway_process_start(struct event_base *base,
					      const struct gateway_process_options *options,
					      struct error *err);

/* Returns when the gateway is gone. Flushes that are still waiting are not called. */
void gateway_process_stop(struct gateway_process *process);

/* Takes `fd`, which may be -1. While there is no gateway it does nothing. */
void gateway_process_send(struct gateway_process *process, enum gateway_message_type type,
			  const void *payload, size_t length, int fd);

/* For when the gateway could not be told something. `why` is a constant. */
void gateway_process_replace(struct gateway_process *process, const char *why);

/* As network_flush(). */
MUST_CHECK int gateway_process_flush(struct gateway_process *process, void (*done)(void *context),
				     void *context);
