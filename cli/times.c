#include "cli/times.h"

#include <string.h>
#include <time.h>

int64_t times_parse(const char *text)
{
	struct tm parts = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	size_t fraction = rest && *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;

	if (!rest || strcmp(rest + fraction, "Z") != 0)
		return 0;
	return (int64_t)timegm(&parts) * 1000 + (fraction ? (int)(strtod(rest, NULL) * 1000) : 0);
}

char *times_format_span(char out[UNITS_TEXT_SIZE], int64_t ms)
{
	static const struct {
		long long seconds;
		char letter;
	} units[] = { { 86400, 'd' }, { 3600, 'h' }, { 60, 'm' }, { 1, 's' } };
	long long seconds = ms / 1000;
	size_t i = 0;

	if (seconds < 60) {
		snprintf(out, UNITS_TEXT_SIZE, "%.3gs", ms > 0 ? (double)ms / 1000 : 0);
		return out;
	}
	while (seconds < units[i].seconds)
		i++;

	long long rest = seconds % units[i].seconds / units[i + 1].seconds;
	int length = snprintf(out, UNITS_TEXT_SIZE, "%lld%c", seconds / units[i].seconds,
			      units[i].letter);
	if (rest)
		snprintf(out + length, UNITS_TEXT_SIZE - length, "%lld%c", rest,
			 units[i + 1].letter);
	return out;
}
