/*
 * Answers a session's DNS queries. It has no way to forward one: every name gets a synthetic
 * address from the manager, and every other type of query an empty answer.
 */
#pragma once

#include "netns/gateway/session.h"

/* Where a reply goes. */
struct asker {
	/* Called once for each query, with a length of 0 if there is no reply. It frees nothing. */
	void (*reply)(const struct session *session, const struct asker *asker, const uint8_t *data,
		      size_t length);
	void *stream;  /* over TCP */
	uint16_t port; /* over UDP */
};

void resolver_ask(struct session *session, const struct asker *asker, const uint8_t *data,
		  size_t length);

/* The manager has given `name` an address, or 0 for none. */
void resolver_learn(struct session *session, const char *name, uint32_t address);

/* No reply is to go to `stream` any more. */
void resolver_forget_stream(struct session *session, const void *stream);

/* Drops every question that is waiting. */
void resolver_forget_all(struct session *session);
