/* Either end of the gateway's control socket. Sending never blocks: what does not fit is queued. */
#pragma once

#include "netns/protocol.h"

struct gateway_channel;

struct gateway_channel_options {
	int fd;            /* taken, even on failure */
	size_t most_fds;   /* in a message that arrives */
	bool may_lose_fds; /* a message whose descriptors find no room is dropped, and breaks
			      nothing */

	/* Returns false to break the channel. Descriptors that it does not take are closed. */
	bool (*on_message)(void *context, struct message *message);

	/* Called once, from the event loop and no other call. It may free the channel. */
	void (*on_broken)(void *context, const char *why);
	void *context;
};

struct gateway_channel *gateway_channel_new(struct event_base *base,
					    const struct gateway_channel_options *options);
void gateway_channel_free(struct gateway_channel *channel);

/* Takes `fd`, which may be -1. Unless the peer may_lose_fds, a message is never lost without the
 * channel breaking. */
void gateway_channel_send(struct gateway_channel *channel, enum gateway_message_type type,
			  const void *payload, size_t length, int fd);

/*
 * The same with two descriptors, both taken. Rather than hold ever more of them for a peer that
 * has stalled, it fails.
 */
MUST_CHECK int gateway_channel_send_pair(struct gateway_channel *channel,
					 enum gateway_message_type type, const void *payload,
					 size_t length, const int fds[2]);

/* Handles up to `limit` of the messages that have arrived, without waiting for the event loop. */
void gateway_channel_receive(struct gateway_channel *channel, unsigned limit);

/* Keeps `why`, a constant, for on_broken. */
void gateway_channel_break(struct gateway_channel *channel, const char *why);
