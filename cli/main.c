/* sessionctl: a thin client of sessiond. docs/cli.md is its manual. */
#include "cli/program.h"

int main(int argc, char **argv)
{
	return program_run(argc, argv, NULL);
}
