#include "runtime/base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* Far above any real size or duration, and exact in a double. */
#define LARGEST ((double)((uint64_t)1 << 52))

struct unit {
	const char *names[4];
	uint64_t factor;
};

/* Largest first. Each table ends with its smallest unit, whose factor is 1. */
static const struct unit sizes[] = {
	{ { "T", "TB", "Ti", "TiB" }, 1024 * GIB },
	{ { "G", "GB", "Gi", "GiB" }, GIB },
	{ { "M", "MB", "Mi", "MiB" }, MIB },
	{ { "K", "KB", "Ki", "KiB" }, KIB },
	{ { "B", "" }, 1 },
};

static const struct unit durations[] = {
	{ { "d", "day", "days" }, 86400000 },
	{ { "h", "hr", "hour", "hours" }, 3600000 },
	{ { "m", "min", "minute", "minutes" }, 60000 },
	{ { "s", "sec", "seconds", "" }, 1000 },
	{ { "ms" }, 1 },
};

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static uint64_t find_factor(const struct unit *unit, const char *name, size_t length)
{
	for (;; unit++) {
		for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i]; i++)
			if (strlen(unit->names[i]) == length &&
			    strncasecmp(unit->names[i], name, length) == 0)
				return unit->factor;
		if (unit->factor == 1)
			return 0;
	}
}

/* Reads a number and its unit, and moves past them. strtod would take "0x10", "inf" and "1e9". */
static bool read_term(const char **text, const struct unit *units, double *value, bool *has_unit)
{
	const char *at = skip_spaces(*text);
	double digits = 0, scale = 1;
	size_t length = 0;

	if (!isdigit((unsigned char)at[*at == '.']))
		return false;
	for (; isdigit((unsigned char)*at); at++)
		digits = digits * 10 + (*at - '0');
	if (*at == '.')
		for (at++; isdigit((unsigned char)*at); at++) {
			digits = digits * 10 + (*at - '0');
			scale *= 10;
		}
	at = skip_spaces(at);
	while (isalpha((unsigned char)at[length]))
		length++;

	uint64_t factor = find_factor(units, at, length);
	*value = digits * (double)factor / scale;
	*has_unit = length > 0;
	*text = skip_spaces(at + length);
	return factor > 0 && *value <= LARGEST;
}

int units_parse_size(const char *text, uint64_t *bytes, struct error *err)
{
	const char *at = text;
	double value;
	bool has_unit;

	/* A fraction of a byte is a forgotten unit. */
	if (!read_term(&at, sizes, &value, &has_unit) || *at || (value > 0 && value < 1) ||
	    (!has_unit && strchr(text, '.'))) {
		error_set(err, ERROR_INVALID, "\"%s\" is not a size", text);
		return error_remedy(err, "write a number and a unit, such as 512K, 64M or 1.5G");
	}
	*bytes = (uint64_t)value;
	return 0;
}

int units_parse_duration(const char *text, int64_t *ms, struct error *err)
{
	const char *at = text;
	double total = 0;

	do {
		bool first = at == text;
		double value;
		bool has_unit;

		if (!read_term(&at, durations, &value, &has_unit) || total + value > LARGEST ||
		    (!has_unit && (!first || *at))) {
			error_set(err, ERROR_INVALID, "\"%s\" is not a duration", text);
			return error_remedy(err,
					    "write a number and a unit, such as 30s, 5m or 2h");
		}
		total += value;
	} while (*at);

	/* Zero often means "no limit", so a tiny duration must not round down to it. */
	*ms = total > 0 && total < 1 ? 1 : (int64_t)total;
	return 0;
}

int units_parse_port(const char *text, size_t length)
{
	int port = 0;

	for (size_t i = 0; i < length; i++) {
		port = 10 * port + (text[i] - '0');
		if (!isdigit((unsigned char)text[i]) || port > UINT16_MAX)
			return -1;
	}
	return length > 0 ? port : -1;
}

char *units_format_size(char out[UNITS_TEXT_SIZE], uint64_t bytes)
{
	const struct unit *unit = sizes;

	while (unit->factor > 1 && bytes < unit->factor)
		unit++;
	snprintf(out, UNITS_TEXT_SIZE, "%.*f%s", bytes % unit->factor ? 1 : 0,
		 (double)bytes / (double)unit->factor, unit->names[0]);
	return out;
}

char *units_format_duration(char out[UNITS_TEXT_SIZE], int64_t ms)
{
	const struct unit *unit = durations;

	while (unit->factor > 1 && (ms == 0 || ms % (int64_t)unit->factor))
		unit++;
	snprintf(out, UNITS_TEXT_SIZE, "%" PRId64 "%s", ms / (int64_t)unit->factor, unit->names[0]);
	return out;
}
