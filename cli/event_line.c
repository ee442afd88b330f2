#include "cli/event_line.h"

#include <string.h>

#include "cli/invocation.h"
#include "cli/print.h"

static bool is_in_lead(const char *key)
{
	static const char *const keys[] = { "seq", "time", "type", "host", "port" };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (strcmp(keys[i], key) == 0)
			return true;
	return false;
}

/* Anything but a plain word is quoted, so that a session's text cannot pose as another key. */
static void print_detail(const json_t *value)
{
	const char *word = json_string_value(value);

	if (word && *word && !strpbrk(word, " \"=")) {
		print_value(value);
		return;
	}

	AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
	print_escaped(text ? text : "");
}

static void print_event(json_t *event)
{
	json_t *host = json_object_get(event, "host");
	const char *key;
	json_t *value;

	print_escaped(json_text(event, "time", "-"));
	putchar(' ');
	print_escaped(json_text(event, "type", "-"));
	if (json_is_string(host)) {
		putchar(' ');
		print_detail(host);
		if (json_whole(event, "port") > 0)
			printf(":%lld", (long long)json_whole(event, "port"));
	}
	json_object_foreach(event, key, value) {
		if (is_in_lead(key) || json_is_null(value) || json_is_false(value))
			continue;
		putchar(' ');
		print_escaped(key);
		putchar('=');
		print_detail(value);
	}
	putchar('\n');
}

int event_line_print(json_t *event, void *context, struct error *err)
{
	const struct invocation *call = context;

	if (call->json)
		print_json_line(event);
	else
		print_event(event);
	return call->follow ? print_flush(err) : 0;
}
