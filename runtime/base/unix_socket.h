/* Named unix sockets under a directory, whatever the length of its path. These set errno. */
#pragma once

#include "runtime/base/cleanup.h"

/* Replaces any file called `name`. `type` may include SOCK_NONBLOCK. The caller listens. */
MUST_CHECK int unix_socket_bind(int dir_fd, const char *name, int type);

MUST_CHECK int unix_socket_connect(int dir_fd, const char *name, int type);
