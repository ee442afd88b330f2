/* Help, written from the tables of commands and options. */
#pragma once

#include "cli/commands.h"

/* Lists the commands of `family`, or all if it is NULL. */
void help_print_overview(FILE *out, const char *family);
void help_print_command(FILE *out, const struct command *command);
