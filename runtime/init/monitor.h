/* The process that looks after one command: its input, output, signals and end. */
#pragma once

#include "runtime/init/protocol.h"

/* Runs in a child of init, with every signal blocked. */
_Noreturn void monitor_run(int socket_fd, int spec_fd);

/* Tells the manager that the command did not start. Never waits. */
void monitor_report_failure(int socket_fd, struct exec_failure *failure);
