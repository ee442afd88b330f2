/* The manager's unix socket, which only the user that runs it may use, and all connections. */
#pragma once

#include <sys/queue.h>

#include "runtime/api/http.h"
#include "runtime/manager/wakeup.h"

struct http_service {
	/* A request's head has come. Returns its call, or NULL after replying. */
	void *(*open)(void *context, struct http_connection *http);
	void (*dispatch)(void *call);

	/* These two only take note, so they are called from inside the reply. */
	void (*on_whole_reply)(void *call, size_t length);
	void (*on_error_reply)(void *call, const struct error *err);

	/* Its exchange has ended. */
	void (*release)(void *call);
};

/* The caller sets the first three members, and zeroes the rest. */
struct http_server {
	struct event_base *base;
	const struct http_service *service;
	void *context;

	bool listening;
	int dir_fd, fd;
	const char *name;
	struct wakeup accepting, resting;
	LIST_HEAD(, http_connection) connections;
};

/* `dir_fd` and `name` are borrowed. */
MUST_CHECK int http_server_listen(struct http_server *server, int dir_fd, const char *name,
				  struct error *err);

/* Returns a socket that carries one request, as `caller`, and its reply. */
MUST_CHECK int http_server_admit(struct http_server *server, const struct caller *caller,
				 struct error *err);

typedef bool http_caller_test(void *context, const struct caller *caller);

/* Cuts each remote exchange whose caller fails `may_stay`. Their hooks run later. */
void http_server_cut(struct http_server *server, http_caller_test *may_stay, void *context);

/* Removes the socket, and cuts every connection. Harmless if repeated. */
void http_server_close(struct http_server *server);
