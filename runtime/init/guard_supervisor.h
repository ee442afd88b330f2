/*
 * Makes files, folders and links for a guarded command, which cannot. It is a thread of the
 * command's monitor: Yama lets only an ancestor read a process's memory.
 */
#pragma once

#include "runtime/init/guard.h"

enum guarded_action {
	GUARDED_OPEN = 1,
	GUARDED_MKDIR,
	GUARDED_MKNOD,
	GUARDED_SYMLINK,
	GUARDED_LINK,
	GUARDED_RENAME,
};

/* Where a call has each argument, counted from 1; or 0 if it has none. */
struct guarded_call {
	int number;
	enum guarded_action action;
	unsigned char folder, path, old_folder, old_path, flags, mode;
};

/* Ends with an empty row. */
extern const struct guarded_call guarded_calls[];

/* In this order: the monitor prepares and forks, its child submits, and the monitor starts. */
MUST_CHECK int guard_supervisor_prepare(struct error *err);
MUST_CHECK int guard_supervisor_submit(struct error *err);
MUST_CHECK int guard_supervisor_start(struct error *err);

/* Returns once none of the command's processes is left; at once if none was guarded. */
void guard_supervisor_wait(void);
