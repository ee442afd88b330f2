/* sessionctl-full: sessionctl with its large libraries. See cli/libraries.h. */
#include "cli/client/remote_dial.h"
#include "cli/full/parts.h"
#include "cli/program.h"

int main(int argc, char **argv)
{
	static const struct libraries libraries = {
		.dial = remote_dial,
		.tls = &tls_openssl,
		.pack_tree = tree_pack,
		.survey_tree = tree_survey,
		.unpack_tree = tree_unpack,
		.read_environment = environment_load,
		.wrap = wrap_run,
	};

	return program_run(argc, argv, &libraries);
}
