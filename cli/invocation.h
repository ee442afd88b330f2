/* What the command line asked for. */
#pragma once

#include "cli/client/client.h"

struct command;
struct libraries;

struct invocation {
	const struct command *command;
	const char *family; /* "image", once that word has been read */
	char **operands;    /* ends in NULL */
	size_t operand_count;
	struct client client;
	const struct libraries *libraries; /* there whenever the call needs them */

	/* The documents of docs/api.md, as far as flags fill them directly. */
	json_t *session;
	json_t *exec;
	json_t *body; /* of any other request */

	json_t *env;       /* from -e, which beats --env-file in any order */
	json_t *env_files; /* a list of paths, as bytes */
	json_t *filters;   /* a list of "K=V" */
	json_t *warnings;  /* a list of strings, printed unless `quiet` */

	const char *root;
	const char *image;
	const char *bundle;
	const char *platform;
	const char *output;
	const char *environment;
	const char *idempotency_key;
	const char *name;
	const char *image_digest;
	const char *after;
	const char *mode;
	const char *tenant;
	const char *user;
	const char *settings;
	const char *shell_command;
	const char *control_fd;
	const char *attach_to;
	unsigned tools;
	bool all;
	bool all_tenants;
	bool background;
	bool debug;
	bool follow;
	bool force;
	bool help;
	bool json;
	bool no_stdin;
	bool quiet;
	bool recursive;
	bool stdin_asked;
	bool suggest;
	bool terminal;
	bool version;
};

/*
 * Fills `call`, which the caller releases whatever the outcome. Wrong usage is an error with no
 * `errnum`; a path that cannot be found is one with. It reads no input, so it can be repeated.
 */
MUST_CHECK int invocation_parse(struct invocation *call, int argc, char **argv, struct error *err);
void invocation_release(struct invocation *call);

/* Adds their variables to `env`. Errors are of the same two kinds. */
MUST_CHECK int invocation_read_env_files(struct invocation *call, struct error *err);

/* Puts the first operand in `body`, under `key`. */
MUST_CHECK int invocation_name_body(struct invocation *call, const char *key, struct error *err);
