/*
 * session-snapshot writes a session's files as one layer. Its argument is the kind of snapshot. It
 * exits with 0 once the layer is whole; otherwise it first writes a struct error, if it can.
 */
#pragma once

#define SNAPSHOT_PROGRAM "session-snapshot"

/* With a version, since the program may be replaced while a manager runs. */
#define SNAPSHOT_KIND_WHOLE "whole/1"
#define SNAPSHOT_KIND_BUILD "build/1" /* of the scratch, only /scratch */

enum {
	SNAPSHOT_FD_OUTPUT = 3,
	SNAPSHOT_FD_REPORT,
	SNAPSHOT_FD_PROCESS, /* the folder of the session's init in /proc */
	SNAPSHOT_FD_IMAGE,   /* the stored tree that it started from */
};
