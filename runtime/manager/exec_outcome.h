/* Gathering what stood in a command's way, and making its result from that. */
#pragma once

#include "netns/network.h"
#include "runtime/manager/exec_state.h"

void exec_outcome_begin(struct exec *exec);
void exec_outcome_release(struct exec *exec);

/* Packets do not say which command sent them, so every running command gets the note. */
void exec_outcome_note_network(struct session *session, const struct network_event *event);

/* It could not be started. */
void exec_outcome_note_failure(struct exec *exec, int status, const struct error *why);

/* Sets `exec->result`, and records the exit. */
void exec_outcome_settle(struct exec *exec);
