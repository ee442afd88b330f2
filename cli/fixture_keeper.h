/*
 * The keeper is a process that waits for a fixture's owner to end, and then ends the fixture. It
 * holds a pidfd, which unlike a pipe no child of the owner keeps open. It is in nobody's process
 * group or tree, so what kills a test run spares it. It makes the folder and the manager itself, so
 * that neither exists without it.
 */
#pragma once

#include "cli/invocation.h"

#define FIXTURE_FOLDER_SIZE 1024

struct fixture_report {
	char folder[FIXTURE_FOLDER_SIZE];
	bool is_private, failed;
	struct error err;
};

/* The owner's pid is the call's operand. Returns once the fixture is open. */
MUST_CHECK int fixture_keeper_start(const struct invocation *call, struct fixture_report *report,
				    struct error *err);
