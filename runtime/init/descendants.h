/* Ending everything that a command started, whatever its process group or session. */
#pragma once

#include <sys/types.h>

/*
 * The caller is a subreaper, so every orphan below it stays below it. Returns when it has no child
 * left, with the wait status of child `leader`, whose process group goes first.
 */
int descendants_kill(pid_t leader);
