/* One line on standard error that shows how a transfer is going, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one shows nothing. */
struct progress {
	bool shown;
	const char *verb;
	char label[40];
	uint64_t total;
	int64_t drawn_at;
};

/* `total` is 0 if unknown. */
void progress_begin(struct progress *progress, const char *verb, const char *label, uint64_t total);
void progress_update(struct progress *progress, uint64_t done);

/* Erases the line. */
void progress_end(struct progress *progress);
