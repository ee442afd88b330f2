/* A root filesystem that is the host's own, read-only, in place of an image: see docs/wrap.md. */
#pragma once

#include <stdint.h>

#include "runtime/base/fields.h"

#define HOST_VIEW_MAX_PATHS 4096
#define HOST_VIEW_MAX_DEPTH 64 /* also the default */

/* The lists hold absolute paths, are borrowed from the document, and may be NULL. */
struct host_view {
	bool on;
	json_t *hide;
	json_t *show; /* inside what is hidden, or the private /tmp */
	json_t *write;
	json_t *protect;        /* never written, made or moved */
	const char *cwd, *home; /* shown even if they lie in /tmp */
	bool git_config;        /* .git/config is not a protected name */
	bool unix_sockets;      /* the host's can be reached */
	uint64_t search_depth;
	uint64_t uid, gid; /* what the manager's user is called inside */
	uint64_t umask;
};

field_reader field_host_view;       /* struct host_view */
field_reader field_host_view_depth; /* uint64_t */
