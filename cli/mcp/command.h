/* sessionctl mcp. */
#pragma once

#include "cli/commands.h"
#include "cli/options.h"

option_reader option_tools; /* unsigned: a set for catalog.h. With no value, all of them */
command_checker check_mcp;
command_runner command_mcp;
