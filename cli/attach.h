/* Joining our standard descriptors and signals to a command, until it exits. */
#pragma once

#include "cli/client/exec_stream.h"

struct attach_settings {
	bool terminal;
	bool no_stdin;
	bool quiet;

	/* Optional. With it, the session's approval requests are asked about on the terminal. */
	const struct client *client;

	/* The command is in the background: our signals and our leaving do not reach it. */
	bool visiting;

	/* Optional. It may reword the result before exec_result_follow() prints its notes. */
	void (*reword)(json_t *result, const void *context);
	const void *context;
};

struct attach_outcome {
	json_t *result; /* the exit frame's, or NULL; the caller releases it */
	bool left;      /* a visitor went before the command had ended */
	bool mid_line;  /* standard error stands after an unfinished line of the command's */
};

/* Fails also if the command ran, but some of its input or output was lost on our side. */
MUST_CHECK int attach_run(struct exec_stream *stream, const struct attach_settings *settings,
			  struct attach_outcome *outcome, struct error *err);
