/* One call of sessionctl, from its arguments to its exit status. */
#pragma once

#include "cli/libraries.h"

/* With no `libraries`, a call that needs them becomes sessionctl-full. */
int program_run(int argc, char **argv, const struct libraries *libraries);
