#include "cli/progress.h"

#include <string.h>

#include "cli/terminal.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"

#define REDRAW_MS 100
#define ERASE_LINE "\r\033[K"

void progress_begin(struct progress *progress, const char *verb, const char *label, uint64_t total)
{
	*progress = (struct progress){
		.shown = tcgetpgrp(STDERR_FILENO) == getpgrp() && !terminal_is_dumb(),
		.verb = verb,
		.total = total,
	};
	text_escape(progress->label, sizeof(progress->label), label, strlen(label));
}

void progress_update(struct progress *progress, uint64_t done)
{
	int64_t now = clock_monotonic_ms();
	char size[UNITS_TEXT_SIZE];
	char share[16] = "";

	if (!progress->shown || (now - progress->drawn_at < REDRAW_MS && done != progress->total))
		return;
	progress->drawn_at = now;
	if (progress->total > 0 && done <= progress->total)
		snprintf(share, sizeof(share), " (%u%%)", (unsigned)(done * 100 / progress->total));
	fprintf(stderr, ERASE_LINE "%s %s: %s%s", progress->verb, progress->label,
		units_format_size(size, done), share);
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fputs(ERASE_LINE, stderr);
}
