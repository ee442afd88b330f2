#include "runtime/base/log.h"

#include <stdarg.h>
#include <string.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"

void log_line(const char *format, ...)
{
	char raw[1024], clean[1024], now[CLOCK_TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	fprintf(stderr, "%s %s: %s\n", clock_format(now, clock_wall_ms()),
		program_invocation_short_name, text_escape(clean, sizeof(clean), raw, strlen(raw)));
}

void log_error(const struct error *err)
{
	log_line("%s%s%s", err->message, err->remedy[0] ? "; " : "", err->remedy);
}
