/* One peer's connection: moves its conversation's bytes between it and the manager. */
#pragma once

#include "runtime/api/front/control.h"
#include "runtime/api/front/conversation.h"
#include "runtime/api/front/endpoint.h"
#include "runtime/api/front/roster.h"

/* What all clients share. */
struct clients {
	struct event_base *base;
	struct control control;
	struct roster roster;
	LIST_HEAD(, client) all;
};

struct client {
	LIST_ENTRY(client) entry;
	struct clients *clients;
	struct seat seat;
	struct endpoint peer, manager;
	struct inquiry inquiry;
	struct wakeup again;
	bool peer_left;    /* it has closed, though not all that it sent may have been read */
	bool manager_left; /* likewise */
	bool was_admitted; /* its latest request was */

	enum phase phase;  /* as last seen */
	int64_t waited_ms; /* since when we wait, for what that phase needs */
	struct conversation talk;
};

/* Takes `fd`. May close another client to make room, or this one. */
void client_open(struct clients *clients, int fd, const union front_address *peer);
void client_close(struct client *client);

/* Ends its conversation with `err`. */
void client_refuse(struct client *client, const struct error *err);
