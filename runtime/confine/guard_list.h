/*
 * What the set-up of a host view tells that session's init: a file of terminated strings, each a
 * tag and an absolute path with no link in it. Both come from one release.
 */
#pragma once

/* On a read-only mount. */
#define GUARD_LIST_PATH "/dev/.guard"

enum guard_tag {
	GUARD_FORBIDDEN = 'f',    /* is never made or moved, nor is a folder above it moved */
	GUARD_WRITABLE = 'w',     /* its files may be opened for writing */
	GUARD_FREE = 'a',         /* holds nothing forbidden: anything may be made in it */
	GUARD_UNIX_SOCKETS = 'u', /* has no path */
};
