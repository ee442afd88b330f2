/* A command, as the manager's own modules see it. */
#pragma once

#include "runtime/init/protocol.h"
#include "runtime/manager/exec.h"
#include "runtime/manager/session_state.h"

enum exec_phase {
	PHASE_STARTING,
	PHASE_RUNNING,
	PHASE_CONCLUDING, /* over, and waiting for the gateway's last reports */
	PHASE_DONE,
};

/* What is yet to be sent to the monitor. Only input takes room, so nothing else can pile up. */
struct exec_outbox {
	struct evbuffer *input;
	size_t in_flight; /* sent, and not yet consumed */
	bool input_ended, end_sent;
	uint64_t signals;        /* bit N - 1 for signal N */
	uint32_t terminal_size;  /* or 0 */
	unsigned closed_outputs; /* bit N for stream N */
};

/* What the result is made from. */
struct exec_evidence {
	bool exited;
	struct exec_exit exit;
	int failure_status; /* or 0, if it could be run */
	struct error *failure;
	bool past_deadline;
	int64_t oom_kills, forks_refused; /* the session's counts at the start */
	json_t *refused, *failed;
};

struct exec {
	TAILQ_ENTRY(exec) entry;
	struct session *session;
	char id[IDENTIFIER_SIZE];
	enum exec_phase phase;
	bool background, ends_session, terminal;
	bool builtin;
	int64_t started_at, timeout_ms;

	int fd; /* to its monitor */
	bool kill_asked;
	struct wakeup reading, resting, writing, deadline;
	int64_t period_end; /* over which unread output is metered */
	size_t bytes_this_period;
	struct exec_outbox outbox;
	struct exec_evidence evidence;

	struct evbuffer *recent; /* background only */
	json_t *result;
	LIST_HEAD(, exec_attachment) attachments;
};

/* Returns a command in the session's list, counted as running, with no monitor yet. */
struct exec *exec_new(struct session *session, bool background, struct error *err);

/* Takes `fd`, the socket to its monitor, and starts the clock of its timeout. */
void exec_connect(struct exec *exec, int fd);

/* Ends the command and all that it started. */
void exec_kill(struct exec *exec);

/* Nothing more will come from its monitor. The result follows in a later turn of the loop. */
void exec_conclude(struct exec *exec);

/* Concludes every command of a session whose processes are gone. */
void exec_conclude_all(struct session *session);

void exec_free(struct exec *exec);
void exec_release_all(struct session *session);
