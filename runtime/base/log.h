/* A daemon's own log: one escaped, timed line on standard error. */
#pragma once

#include "runtime/base/error.h"

void log_line(const char *format, ...) PRINTF(1, 2);

/* For an error that no caller is left to hear. */
void log_error(const struct error *err);
