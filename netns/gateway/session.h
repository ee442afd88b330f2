/* What the gateway knows of each session, all of it from the manager, and what it holds for it. */
#pragma once

#include <sys/queue.h>

#include "netns/gateway/inbox.h"
#include "netns/gateway/meter.h"
#include "netns/gateway/pacer.h"
#include "netns/gateway/proxy.h"
#include "netns/gateway/report.h"
#include "netns/synthetic.h"
#include "runtime/base/json.h"

#define SESSION_MAX_CONNECTIONS 1024
#define SESSION_TOO_MANY_CONNECTIONS "this session has too many connections open"

struct session_table {
	struct event_base *base;
	struct gateway_channel *manager;
	struct report_debts debts;
	struct meter_list unreported;
	struct inbox_round inboxes;
	struct proxy proxy;
	size_t spare_connections; /* how many more the process has descriptors for */
	struct session *slots[SESSION_SLOTS];
};

/* Part of whatever owns a socket that was accepted from a session. */
struct connection {
	LIST_ENTRY(connection) entry;
	struct session *session;
	void (*cut)(void *owner); /* must call session_drop() */
	void *owner;

	/* The owner may set these. `review` may end this connection, and later-held ones. */
	void (*review)(void *owner); /* the policy has changed, or the budget is spent */
	struct destination *to;
};

struct session {
	struct session_table *table;
	struct link_id id;
	struct allowlist *policy;
	struct synthetic names;
	json_t *addresses; /* the reverse of `names` */
	struct reporter reporter;
	LIST_HEAD(, connection) connections;
	size_t connection_count;
	TAILQ_HEAD(, question) questions; /* the resolver's */
	size_t question_count;
	struct inbox queries, datagrams;
	struct pacer dials;
	struct recent_lookups *recent_lookups; /* of IPv4 addresses */
	struct meter egress;
	TAILQ_HEAD(, held) held; /* connections that wait for a decision */
	size_t held_count, request_count;
	TAILQ_HEAD(, association) associations; /* of UDP, the least recently used first */
	size_t association_count;
};

/* Takes `policy`, even on failure. */
MUST_CHECK int session_add(struct session_table *table, const struct gateway_attach *attach,
			   struct allowlist *policy);

/* Cuts its connections. It must have no questions left. */
void session_remove(struct session *session);

/* Has each connection check that it may go on. */
void session_review(struct session *session);

/* NULL unless both the address and the interface are an attached session's. */
struct session *session_find(const struct session_table *table, struct link_id id);

/* Any name that had `address` before loses it. */
MUST_CHECK int session_set_name(struct session *session, const char *name, uint32_t address);

/* 0 if the name has none. */
uint32_t session_address_of(const struct session *session, const char *name);

bool session_may_connect(const struct session *session);
void session_hold(struct session *session, struct connection *connection, void (*cut)(void *owner),
		  void *owner);
void session_drop(struct connection *connection);

/* For a connection that needs more descriptors for a while. Fails if they are scarce. */
MUST_CHECK bool session_borrow_room(struct session *session);
void session_return_room(struct session *session);
