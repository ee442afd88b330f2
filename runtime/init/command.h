/* Starting one command: its user, folder, variables and program. */
#pragma once

#include "runtime/init/command_spec.h"
#include "runtime/init/protocol.h"
#include "runtime/init/streams.h"

/* Returns the pid once the program runs, as leader of its own session; or -1. */
pid_t command_start(const struct command_spec *spec, struct streams *streams,
		    struct exec_failure *failure);

/* Returns -1. */
int command_describe_failure(struct exec_failure *failure, int status, const struct error *err);
