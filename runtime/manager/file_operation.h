/* A file operation under way. It is a command that init performs itself, so it buffers little. */
#pragma once

#include "runtime/manager/file_request.h"
#include "runtime/manager/session.h"

struct file_operation;

/* All are required. None may close the operation. */
struct file_hooks {
	/* A piece of a download. */
	void (*on_data)(void *context, const char *data, size_t length);

	/* An upload has room again. */
	void (*on_writable)(void *context);

	/* The last call: an error; or else a borrowed entry or list, or NULL after a download. */
	void (*on_done)(void *context, const json_t *answer, const struct error *err);
};

struct file_operation *file_operation_start(struct session *session, const struct caller *caller,
					    const struct file_request *request,
					    const struct file_hooks *hooks, void *context,
					    struct error *err);

/* How much of an upload it can take now. */
size_t file_operation_room(const struct file_operation *operation);

/* These are for an upload that has room. Only after the second can it take its place. */
MUST_CHECK int file_operation_write(struct file_operation *operation, const void *data,
				    size_t length, struct error *err);
void file_operation_end_input(struct file_operation *operation);

/* While held, a download waits. */
void file_operation_hold(struct file_operation *operation, bool hold);

/* An upload that is not whole is undone. `operation` may be NULL. */
void file_operation_close(struct file_operation *operation);
