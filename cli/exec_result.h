/* How a command ended: its exit status, and what stood in its way. */
#pragma once

#include "cli/attach.h"

/* To standard error, once for each cause. With `mid_line`, it starts a new line first. */
void exec_result_print_notes(const json_t *result, bool mid_line);

MUST_CHECK int exec_result_status(const json_t *result, struct error *err);

/* Attaches until the command ends, prints the notes, and returns its exit status. */
MUST_CHECK int exec_result_follow(struct exec_stream *stream,
				  const struct attach_settings *settings, struct error *err);
