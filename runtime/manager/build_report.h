/* What a build's commands have shown, so that the error for one that fails can say why. */
#pragma once

#include <stdbool.h>

#include "runtime/base/json.h"

#define BUILD_COMMAND_SIZE 201

/* Starts zeroed. */
struct build_report {
	size_t number, count;
	char command[BUILD_COMMAND_SIZE]; /* one printable line */
	char refused[128];                /* the hosts of every step so far, as many as fit */

	/* The start of the last line that was not empty, of stdout and of stderr. */
	struct last_line {
		char text[160];
		size_t length;
		bool ended;
	} lines[2];
};

/* Moves on to the next of `count` steps. */
void build_report_step(struct build_report *report, const json_t *argv, size_t count);

void build_report_output(struct build_report *report, int stream, const char *data, size_t length);

/* Takes the command's result, and fails unless the command succeeded. */
MUST_CHECK int build_report_result(struct build_report *report, const json_t *result,
				   struct error *err);
