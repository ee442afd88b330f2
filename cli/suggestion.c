#include "cli/suggestion.h"

#include <string.h>

#include "runtime/base/text.h"

void suggestion_consider(struct suggestion *suggestion, const char *spelling, const char *answer)
{
	size_t length = strlen(suggestion->typed);
	size_t distance = text_distance(suggestion->typed, spelling);
	size_t tolerance = length < 4 ? 1 : 2;

	/* An abbreviation is as near as one slip. */
	if (distance > 1 && length >= 3 && text_starts_with(spelling, suggestion->typed))
		distance = 1;
	if (distance > tolerance || (suggestion->best && distance >= suggestion->distance))
		return;
	suggestion->best = answer;
	suggestion->distance = distance;
}
