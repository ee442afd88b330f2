/* What session-pull tells the manager. Once the manager has gone, these end the process. */
#pragma once

#include "images/pull/protocol.h"

/* Returns how many of the lowest layers to leave out. */
uint32_t control_propose(const struct pull_plan *plan);

/* Unless `is_milestone`, dropped if the last one was a moment ago. */
void control_report_progress(const struct pull_progress *progress, bool is_milestone);

void control_report_retry(const struct error *cause, uint32_t wait_ms);

/* NULL for success. */
void control_report_end(const struct error *failure);
