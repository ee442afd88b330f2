/* The two directions of cp. docs/cli.md gives the rules. */
#pragma once

#include "cli/session_files.h"

struct copy {
	const struct invocation *call;
	struct location from, to;
	size_t left_out; /* entries of a kind that is not copied */
};

MUST_CHECK int copy_in(struct copy *copy, struct error *err);
MUST_CHECK int copy_out(struct copy *copy, struct error *err);
