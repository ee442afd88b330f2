/* A tool call's two events. They say what it was aimed at, and never hold contents. */
#pragma once

#include "runtime/manager/tool_state.h"

#define TOOL_MAX_NOTE 8192

MUST_CHECK int tool_record_start(struct session *session, const struct tool_call *call,
				 struct error *err);
void tool_record_end(const struct tool_call *call);
