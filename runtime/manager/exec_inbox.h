/* Reading what a command's monitor says. It runs inside the session, so it is not believed. */
#pragma once

#include "runtime/manager/exec_state.h"

void exec_inbox_init(struct exec *exec);

/* Starts or stops reading, as the attachments now want. */
void exec_inbox_update(struct exec *exec);

/* Reads what has been sent, whoever holds, and concludes the command. */
void exec_inbox_drain(struct exec *exec);
