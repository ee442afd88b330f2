/* What session-fetch may be asked, and starting it. */
#pragma once

#include "runtime/manager/tool_state.h"

field_reader tool_fetch_field_url;     /* const char * */
field_reader tool_fetch_field_method;  /* const char *, in capitals */
field_reader tool_fetch_field_headers; /* json_t *: an object of strings */

/* Returns its pidfd. `*answer_fd` is the caller's to close, even after a failure. */
MUST_CHECK int tool_fetch_process_start(const struct session *session,
					const struct tool_arguments *arguments, int *answer_fd,
					struct error *err);
