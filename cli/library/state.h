/* What the library's files share. */
#pragma once

#include <limits.h>
#include <sys/queue.h>

#include "cli/client/client.h"
#include "cli/library/sessiond.h"

struct sessiond {
	char *folder; /* see cli/fixture.h */
	char root[PATH_MAX];
	struct remote remote;
	struct client client;
	LIST_HEAD(, sessiond_session) sessions;
};

struct forward {
	SLIST_ENTRY(forward) entry;
	int port, local_port;
	pid_t process;
};

struct sessiond_session {
	LIST_ENTRY(sessiond_session) entry;
	struct sessiond *fixture;
	char *id;
	SLIST_HEAD(, forward) forwards;
};

/* Keep `err` for sessiond_error(), and return -1 and NULL. */
int library_fail(const struct error *err);
void *library_fail_null(const struct error *err);

/* Frees the session, and leaves ending it to the caller. */
void library_forget_session(struct sessiond_session *session);
