/* Sending input, signals and the like to a command's monitor, as fast as it takes them. */
#pragma once

#include "runtime/manager/exec_state.h"

MUST_CHECK int exec_outbox_init(struct exec *exec, struct error *err);

/* Sends what the socket and the monitor's window have room for, and the rest later. */
void exec_outbox_send(struct exec *exec);

MUST_CHECK int exec_outbox_signal(struct exec *exec, uint64_t number, struct error *err);
