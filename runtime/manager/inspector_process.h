/* One tenant's session-inspector. It starts with the first connection, and again if it has died. */
#pragma once

#include "netns/inspector/protocol.h"
#include "runtime/manager/session_state.h"

struct inspector {
	LIST_ENTRY(inspector) entry;
	struct manager *manager;
	char tenant[TENANT_SIZE];
	struct id_claim ids;
	int pidfd, control_fd; /* -1 while there is no process */
	struct wakeup hearing, exiting, sweeping;
	int64_t started_ms;
	unsigned early_deaths; /* in a row */

	json_t *sent; /* an object: its keys name the secrets that the process holds */
	json_t *uses; /* an object: its keys are the uses that were logged since `uses_ms` */
	int64_t uses_ms;
};

struct inspector *inspector_process_find(struct manager *manager, const char *tenant);

/* Returns the tenant's inspector, with a process. */
struct inspector *inspector_process_ensure(struct manager *manager, const char *tenant,
					   struct error *err);

/* Never waits. `fds` stay the caller's. */
MUST_CHECK int inspector_process_send(struct inspector *inspector, struct message *message,
				      struct error *err);

/* Ends the process, and so all of its connections. */
void inspector_process_kill(struct inspector *inspector);

/* In inspector.c. `report` has been made safe, but may be a lie. */
void inspector_on_report(struct inspector *inspector, enum inspector_message_type type,
			 const struct inspector_report *report);
