/*
 * A command in a session, as a client follows it. A foreground command has one attachment, and is
 * killed with all that it started if that goes. A background command has any number.
 */
#pragma once

#include "runtime/manager/exec_request.h"
#include "runtime/manager/session.h"

struct exec;

/* Only on_done is required. No hook may detach. */
struct exec_hooks {
	void (*on_started)(void *context);

	/* `stream` is 1 or 2. */
	void (*on_output)(void *context, int stream, const char *data, size_t length);

	/* The command took this much of its input. */
	void (*on_consumed)(void *context, size_t length);

	/* The last call, with a borrowed result or an error. The attachment is already detached. */
	void (*on_done)(void *context, json_t *result, const struct error *err);
};

/* The client sets the first two members, and zeroes the rest. */
struct exec_attachment {
	const struct exec_hooks *hooks;
	void *context;

	struct exec *exec; /* NULL when detached */
	bool holding;
	bool caught_up;
	uint64_t signal_count, signals_sent; /* the latter has bit N - 1 for signal N */
	struct wakeup catching_up, stalled;
	LIST_ENTRY(exec_attachment) entry;
};

MUST_CHECK int exec_start(struct session *session, const struct caller *caller,
			  const struct exec_request *request, struct exec_attachment *attachment,
			  struct error *err);

/* A command that runs, or a background one whose output is still held. NULL if there is none. */
struct exec *exec_find(struct session *session, const char *id);

/* To a background command. The hooks first get its recent output. */
MUST_CHECK int exec_attach(struct exec *exec, struct exec_attachment *attachment,
			   struct error *err);

/* Harmless if it is not attached. */
void exec_detach(struct exec_attachment *attachment);

/*
 * While any attachment holds, no more output is read, and so the command waits: in the
 * background, only for a while.
 */
void exec_hold_output(struct exec_attachment *attachment, bool hold);

const char *exec_id(const struct exec *exec);
bool exec_is_background(const struct exec *exec);

/* Input that the command has not yet taken. A writer keeps this bounded. */
size_t exec_input_backlog(const struct exec *exec);

/* These do nothing once the command is over. Input after its end is dropped. */
MUST_CHECK int exec_write(struct exec *exec, const void *data, size_t length, struct error *err);
void exec_end_input(struct exec *exec);
void exec_resize(struct exec *exec, uint32_t terminal_size);
void exec_close_output(struct exec *exec, int stream);

/* To the command's process group, and on the record. */
MUST_CHECK int exec_signal(struct exec_attachment *attachment, const struct caller *caller,
			   uint64_t number, struct error *err);

/* The same, from a caller that is not attached. */
MUST_CHECK int exec_send_signal(struct session *session, const struct caller *caller,
				const char *id, uint64_t number, struct error *err);
