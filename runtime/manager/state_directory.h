/* The folder that holds one manager's state. A lock on it keeps a second manager out. */
#pragma once

#include <limits.h>

#include "runtime/base/error.h"

#define STATE_SOCKET "sessiond.sock"
#define STATE_PID_FILE "sessiond.pid"
#define STATE_LOG "sessiond.log"
#define STATE_DATABASE "sessiond.db"

struct state_directory {
	int fd;
	char path[PATH_MAX]; /* resolved */
};

/* Makes it if need be, parents too. Refuses one that another user could change. */
MUST_CHECK int state_directory_open(struct state_directory *state, const char *path,
				    struct error *err);

/* Returns 1 with the lock, which lasts while `fd` is open, or 0 if another manager has it. */
MUST_CHECK int state_directory_lock(const struct state_directory *state, struct error *err);

MUST_CHECK int state_directory_write_pid(const struct state_directory *state, struct error *err);

/* Opens a private subfolder, which it makes if need be. */
MUST_CHECK int state_directory_folder(const struct state_directory *state, const char *name,
				      struct error *err);

/* The name of the manager's cgroup: the same at each start, and no other manager's. */
void state_directory_cgroup_name(const struct state_directory *state, char out[NAME_MAX]);
