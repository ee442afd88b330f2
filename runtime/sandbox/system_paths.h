/* The files and folders that every session has, whatever its image holds. */
#pragma once

#include "runtime/sandbox/sandbox.h"

/* resolv.conf, hosts and hostname. */
MUST_CHECK int system_paths_write_etc(const struct sandbox_options *options, int root_fd,
				      struct error *err);

/* The first two for a view of the host, whose own files are only covered. */
MUST_CHECK int system_paths_cover_etc(const struct sandbox_options *options, int root_fd,
				      struct error *err);

/* /tmp, /home and the like. The working directory is the top of the scratch. */
MUST_CHECK int system_paths_provide_folders(int root_fd, bool read_only, struct error *err);
