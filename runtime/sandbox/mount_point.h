/* Places to mount on, in a tree where an image or a workspace may have made any name a link. */
#pragma once

#include <stdbool.h>

#include "runtime/base/error.h"

/*
 * Returns the absolute `path`, resolved inside `root_fd`. What is missing is made, but never in a
 * host's folder. The working directory is the scratch filesystem.
 */
MUST_CHECK int mount_point_open(int root_fd, const char *path, bool is_folder, struct error *err);

/* Makes `name` a real folder, in place of any file or link. Sets errno. */
MUST_CHECK int mount_point_force_folder(int dir_fd, const char *name, mode_t mode);
