/*
 * A command's standard input, output and error: three pipes, or one terminal. They are made inside
 * the session, so none of the caller's descriptors enters it, and the manager touches only sockets.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "runtime/base/error.h"

/* Both arrays are indexed by the standard descriptors' numbers. A closed one is -1. */
struct streams {
	int ours[3]; /* non-blocking */
	int theirs[3];
	bool terminal;
};

MUST_CHECK int streams_open_pipes(struct streams *streams, struct error *err);

/* `size` is rows << 16 | columns. */
MUST_CHECK int streams_open_terminal(struct streams *streams, uint32_t size, uid_t owner,
				     struct error *err);

/* In the command's process, which leads a session of its own. */
MUST_CHECK int streams_attach(const struct streams *streams, struct error *err);

void streams_close_theirs(struct streams *streams);
void streams_resize(const struct streams *streams, uint32_t size);

/* Ends the command's input. A terminal gets the keys that a person would press. */
void streams_end_input(struct streams *streams, bool mid_line);

/* How much of output `stream` a command that has exited can have left unread. */
size_t streams_backlog(const struct streams *streams, int stream);
