/*
 * The manager owns all state and decisions, in one event loop that never waits for a session, a
 * disk-sized job or a client. Every entry point reaches it through the headers of this folder;
 * those named *_state.h are its own. No hook runs from inside a call to it.
 */
#pragma once

#include <stdbool.h>

#include "runtime/manager/config.h"
#include "runtime/manager/state_directory.h"

struct event_base;
struct manager;

/* Takes up the sessions of an earlier manager. `state` is locked; it and `config` are borrowed. */
struct manager *manager_open(struct event_base *base, const struct state_directory *state,
			     const struct config *config, struct error *err);

/*
 * Refuses new sessions from now on. Returns how many sessions it destroys: all of them, or only
 * those that the next manager could not take up.
 */
size_t manager_stop(struct manager *manager, bool destroy_all);

/* Whether a session is still starting or ending, or runs a command that needs this manager. */
bool manager_is_busy(const struct manager *manager);

/* Running sessions go on. Watches, attachments and uploads must have been released. */
void manager_close(struct manager *manager);
