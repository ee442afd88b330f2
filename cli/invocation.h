/* What the command line asked for. */
#pragma once

#include "cli/client/client.h"

struct command;

struct invocation {
	const struct command *command;
	const char *family; /* "image", once that word has been read */
	char **operands;    /* ends in NULL */
	size_t operand_count;
	struct client client;

	/* The documents of docs/api.md, as far as flags fill them directly. */
	json_t *session;
	json_t *exec;

	json_t *env;      /* from -e, which beats --env-file in any order */
	json_t *file_env; /* from --env-file */
	json_t *filters;  /* a list of "K=V" */
	json_t *warnings; /* a list of strings, printed unless `quiet` */

	const char *root;
	const char *image;
	const char *image_name;
	const char *image_digest;
	const char *after;
	bool all;
	bool background;
	bool follow;
	bool help;
	bool json;
	bool no_stdin;
	bool quiet;
	bool stdin_asked;
	bool terminal;
	bool version;
};

/*
 * Fills `call`, which the caller releases whatever the outcome. Wrong usage is an error with no
 * `errnum`; a file that cannot be read is one with.
 */
MUST_CHECK int invocation_parse(struct invocation *call, int argc, char **argv, struct error *err);
void invocation_release(struct invocation *call);
