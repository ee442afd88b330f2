/* A connection, as the http_* modules see it. */
#pragma once

#include <sys/queue.h>

#include "runtime/api/http.h"
#include "runtime/api/http_server.h"

enum reply_phase {
	REPLY_NOT_BEGUN,
	REPLY_CHUNKED,
	REPLY_TO_END, /* the end of the connection ends it */
	REPLY_UPGRADED,
	REPLY_FINISHED,
};

enum tunnel_output {
	TUNNEL_OPEN,
	TUNNEL_ENDING, /* once what is queued has been sent */
	TUNNEL_ENDED,
};

/* One request and its reply. Starts zeroed. */
struct http_exchange {
	bool dispatched;
	void *call; /* the service's */
	const struct http_hooks *hooks;
	void *context;
	bool input_news, continue_sent, owes_drained;
	enum reply_phase reply;
	bool closes; /* the connection cannot carry another */
	enum tunnel_output tunnel_output;
	http_error_writer *write_error; /* or NULL */
	char extra_headers[256];
};

struct http_connection {
	LIST_ENTRY(http_connection) entry;
	struct http_server *server;
	int fd;
	struct caller caller;
	bool is_remote; /* the front relays it, and it carries one exchange only */
	struct wakeup ready, again, deadline;
	bool readable, writable; /* until a call says otherwise: the socket is edge-triggered */
	bool stirred;            /* since we last looked for a hang-up */
	bool at_end, broken, lingering;

	struct http_parser parser;
	struct evbuffer *unparsed, *input, *output;
	struct http_exchange exchange;
};

/* Takes `fd`. `remote` is NULL for the local user. Returns NULL if memory is short. */
struct http_connection *http_connection_open(struct http_server *server, int fd,
					     const struct caller *remote);
void http_connection_close(struct http_connection *http);

/* Whether the client has gone, for a connection on which nothing else moves. */
bool http_hang_up_noticed(struct http_connection *http);

static inline bool http_is_tunnel(const struct http_connection *http)
{
	const struct http_exchange *exchange = &http->exchange;

	return exchange->reply == REPLY_UPGRADED && exchange->hooks && exchange->hooks->is_tunnel;
}

/* There is output to send, or some other change. */
void http_connection_stir(struct http_connection *http);
