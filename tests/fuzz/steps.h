/* An input that is a series of steps, parted by TURN. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define TURN "<>"

/* Set `next` to the input's start. */
struct step {
	const char *data, *end;
	const char *next; /* NULL after the last */
};

static inline bool step_next(struct step *step, const char *input_end)
{
	if (!step->next)
		return false;
	step->data = step->next;
	step->end = memmem(step->data, input_end - step->data, TURN, strlen(TURN)) ?: input_end;
	step->next = step->end < input_end ? step->end + strlen(TURN) : NULL;
	return true;
}
