/* Passing a command's news to the clients that follow it, and keeping some for later ones. */
#pragma once

#include "runtime/manager/exec_state.h"

/* For the client that starts it, which has missed nothing. */
void exec_attachments_add(struct exec *exec, struct exec_attachment *attachment);

bool exec_attachments_hold(const struct exec *exec);
bool exec_attachments_want_output(const struct exec *exec);

void exec_attachments_started(struct exec *exec);
void exec_attachments_output(struct exec *exec, int stream, const char *data, size_t length);
void exec_attachments_consumed(struct exec *exec, size_t length);

/* Detaches them all, each with the outcome. */
void exec_attachments_finish(struct exec *exec);
