/* Deleting a tree of any depth, without following links. */
#pragma once

#include "runtime/base/cleanup.h"

/* Deletes `name` and all beneath it. An absent one is no error. Sets errno. */
MUST_CHECK int erase_at(int dir_fd, const char *name);
