/* A store on disk keeps all that it has in one folder that is named for its layout, such as v1. */
#pragma once

#include "runtime/base/error.h"

/* Fails if `folder` has a layout other than `known`. An absent folder is no error. */
MUST_CHECK int layout_check(int dir_fd, const char *folder, const char *known, const char *what,
			    struct error *err);
