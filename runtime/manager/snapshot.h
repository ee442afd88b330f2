/*
 * Stores a session's files as an image of its tenant: session-snapshot writes them as a layer,
 * which is imported on top of the image that the session started from.
 */
#pragma once

#include "runtime/manager/session.h"

struct snapshot;

struct snapshot_options {
	const char *name;   /* for the image, or NULL */
	const char *source; /* a key by which "source:KEY" finds it, or NULL */
	bool for_build;     /* drops /tmp, /var/tmp and /dev/shm; keeps /scratch */

	/*
	 * Called once, from the event loop, with either the image (borrowed) or an error; also if
	 * the session ends. The snapshot is freed when it returns. It may end the session.
	 */
	void (*on_done)(void *context, json_t *image, const struct error *err);
	void *context;
};

/* The session is running or paused. Copies `caller` and the strings. */
struct snapshot *snapshot_begin(struct session *session, const struct caller *caller,
				const struct snapshot_options *options, struct error *err);

/* Stores nothing, calls no hook, lets the session run on, and frees `snapshot`. */
void snapshot_cancel(struct snapshot *snapshot);
