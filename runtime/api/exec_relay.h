/* Joins a command to a call: its news goes out in one style, no faster than the client reads. */
#pragma once

#include "runtime/api/exec_style.h"

struct exec_relay {
	struct call *call;
	const struct exec_style *style;
	struct exec_reply reply;
	struct exec_request request;

	struct session_watch watch;
	bool owns_session; /* which then ends before the reply does, or when the client goes */
	bool launched;

	bool done;
	json_t *result;
	struct error failure; /* if done with no result */
};

/* It lasts as long as the call. */
struct exec_relay *exec_relay_new(struct call *call, struct error *err);

/* Parses the command, and settles the style. */
MUST_CHECK int exec_relay_prepare(struct exec_relay *relay, json_t *document, struct error *err);

/* Starts the command once the session is running. */
void exec_relay_launch(struct exec_relay *relay, struct session *session);

MUST_CHECK int exec_relay_attach(struct exec_relay *relay, struct session *session,
				 struct exec *exec, struct error *err);
