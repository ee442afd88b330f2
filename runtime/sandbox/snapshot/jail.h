/* Gives up root: the reader can then do no more than the session whose files it reads. */
#pragma once

#include "runtime/base/error.h"

/* Both show their owners as the session sees them. */
struct jail_view {
	int root_fd;
	int image_fd;
};

/* Closes `process_fd` and `image_fd`. */
MUST_CHECK int jail_enter_session(int process_fd, int image_fd, struct jail_view *view,
				  struct error *err);
