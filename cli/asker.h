/*
 * Asking in place: follows a session's approval requests while a command runs, and puts them to
 * the person one at a time. Whatever goes wrong here, the command goes on, and a request stays open
 * to `sessionctl approve`.
 */
#pragma once

#include <poll.h>

#include "cli/client/client.h"

enum asker_watch {
	ASKER_EVENTS,
	ASKER_KEYS,
	ASKER_WATCH_COUNT,
};

struct asker;

/* Returns NULL if there is no terminal to ask on. The other functions take NULL too. */
struct asker *asker_new(const struct client *client, const char *session_id);
void asker_free(struct asker **asker);

/* While these hold, the caller passes on none of the command's output, and reads no terminal. */
bool asker_holds_output(const struct asker *self);
bool asker_holds_keys(const struct asker *self);

/* Fills `watch`, and returns the time-out for poll(). */
int asker_plan(const struct asker *self, struct pollfd watch[ASKER_WATCH_COUNT]);

/* Call it after each poll(). Returns whether the person pressed Ctrl-C, meant for the command. */
bool asker_step(struct asker *self, const struct pollfd watch[ASKER_WATCH_COUNT]);

/* Leaves the requests so far undecided, so that the command's output can flow. */
void asker_dismiss(struct asker *self);
