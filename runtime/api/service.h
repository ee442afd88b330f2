/* One run of sessiond: the manager and its server, in one event loop. */
#pragma once

#include "runtime/api/http_server.h"
#include "runtime/manager/manager.h"

/* Starts zeroed. */
struct service {
	const struct state_directory *state;
	const struct config *config;
	struct event_base *base;
	struct manager *manager;
	struct http_server server;
	struct front_process *front;             /* NULL without TCP */
	struct capacity_report *capacity_report; /* or NULL */
	int signal_fd;
	struct wakeup signalled, stopping;
	int64_t stop_by; /* 0 until it is stopping */
};

/* On success the socket answers. `state` is locked. Close it whether or not this succeeds. */
MUST_CHECK int service_open(struct service *service, const struct state_directory *state,
			    const struct config *config, struct error *err);

/* Returns after service_stop(), SIGTERM or SIGINT. */
void service_run(struct service *service);

/* Running sessions are left for the next manager. */
void service_stop(struct service *service);

void service_close(struct service *service);
