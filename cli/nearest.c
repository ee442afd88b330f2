#include "cli/nearest.h"

#include <string.h>

#include "runtime/base/text.h"

void nearest_consider(struct nearest *nearest, const char *spelling, const char *answer)
{
	size_t length = strlen(nearest->typed);
	size_t distance = text_distance(nearest->typed, spelling);
	size_t tolerance = length < 4 ? 1 : 2;

	/* An abbreviation is as near as one slip. */
	if (distance > 1 && length >= 3 && text_starts_with(spelling, nearest->typed))
		distance = 1;
	if (distance > tolerance || (nearest->best && distance >= nearest->distance))
		return;
	nearest->best = answer;
	nearest->distance = distance;
}
