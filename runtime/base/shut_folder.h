/* A wrapped command can shut a folder to keep a search out of it, and open it in its next run. */
#pragma once

#include "runtime/base/error.h"

/* Fails if `path` is a folder of our own that we may not list and enter. */
MUST_CHECK int shut_folder_refuse(const char *path, struct error *err);
