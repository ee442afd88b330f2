/*
 * MCP's JSON-RPC, a message a line. It does no I/O. A request that names its revision in `_meta`
 * is answered as the stateless revisions have it, and any other as those with a handshake do.
 */
#pragma once

#include "cli/client/buffer.h"
#include "cli/mcp/catalog.h"

#define PROTOCOL_MAX_LINE ((size_t)16 * 1024 * 1024)
#define PROTOCOL_MAX_BATCH 64

struct protocol_batch;

/* Where an answer goes. */
struct protocol_ticket {
	json_t *id;
	bool stateless;
	struct protocol_batch *batch; /* or NULL */
};

struct protocol_hooks {
	void (*send)(void *context, const json_t *message);

	/* Copies `ticket`, which must later go to protocol_answer() or protocol_drop(). */
	void (*call)(void *context, const struct protocol_ticket *ticket,
		     const struct catalog_tool *tool, json_t *arguments);
	void (*cancel)(void *context, const json_t *id);
};

/* The caller sets the first three members, and zeroes the rest. */
struct protocol {
	const struct protocol_hooks *hooks;
	void *context;
	unsigned tools;

	struct buffer line;
	bool skipping; /* the rest of a line that is too long */
};

void protocol_feed(struct protocol *protocol, const char *data, size_t length);
void protocol_release(struct protocol *protocol);

/* Consumes `result`. NULL is an internal error. */
void protocol_answer(struct protocol *protocol, struct protocol_ticket *ticket, json_t *result);

/* A cancelled request gets no answer. */
void protocol_drop(struct protocol *protocol, struct protocol_ticket *ticket);
