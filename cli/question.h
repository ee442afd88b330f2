/*
 * Putting one approval request to the person at the terminal.
 *
 * What arrives from a terminal need not come from the person: a session's output can make it
 * report things, and a false prompt can have a "y" on its way. So a yes includes a random number
 * that is shown only with the question, and the caller holds the session's output meanwhile.
 */
#pragma once

#include <stdbool.h>

#include "runtime/base/json.h"

enum answer {
	ANSWER_NONE, /* so far */
	ANSWER_ONCE,
	ANSWER_SESSION,
	ANSWER_DENY,
	ANSWER_INTERRUPT, /* Ctrl-C */
	ANSWER_HANG_UP,
};

struct question {
	int fd; /* the terminal; set this and zero the rest */
	bool is_open;
	bool made_raw;
	unsigned code;
	unsigned tries;
	char typed[8];
	size_t length;
};

/* Discards what was typed ahead, and asks. Fails if the terminal is not ours to use. */
MUST_CHECK int question_open(struct question *self, const char *session, const json_t *request,
			     struct error *err);

/* Takes the keys that have come. Call it when `fd` is readable. */
enum answer question_read(struct question *self);

/* Shows how it ended, and gives the terminal back. Does nothing if it is not open. */
void question_close(struct question *self, const char *outcome);
