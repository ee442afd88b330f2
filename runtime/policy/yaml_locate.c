#include "runtime/policy/yaml_locate.h"

#include <string.h>

#include "runtime/base/text.h"
#include "runtime/policy/yaml_events.h"

#define UNKNOWN_KEY "unknown key "

/* Moves to the next event, and returns whether a value or a key starts there. */
static bool next_starts_node(struct yaml_events *events)
{
	struct error ignored;

	if (yaml_events_next(events, &ignored) < 0)
		return false;

	yaml_event_type_t type = events->event.type;
	return type == YAML_SCALAR_EVENT || type == YAML_ALIAS_EVENT ||
	       type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
}

/* Moves to the last event of the node that starts at the current one. */
static bool skip_node(struct yaml_events *events, int depth)
{
	yaml_event_type_t type = events->event.type;

	if (type == YAML_SCALAR_EVENT || type == YAML_ALIAS_EVENT)
		return true;
	while (next_starts_node(events))
		if (depth == YAML_MAX_DEPTH || !skip_node(events, depth + 1))
			return false;
	return events->event.type != YAML_NO_EVENT;
}

/* Returns what follows `step` and `ending` at the start of `message`, or NULL. */
static const char *after(const char *message, const char *step, const char *ending)
{
	if (!text_starts_with(message, step) || !text_starts_with(message + strlen(step), ending))
		return NULL;
	return message + strlen(step) + strlen(ending);
}

static const char *after_key(const char *message, const char *key)
{
	const char *quoted = after(message, UNKNOWN_KEY, "\"") ?: after(message, "", "\"");

	if (quoted)
		return after(quoted, key, "\"") ? "" : NULL;
	return after(message, key, ": ");
}

/* These two stop at the value that `message` names first, and return the rest of it. */
static const char *find_member(struct yaml_events *events, const char *message, size_t *line)
{
	while (next_starts_node(events) && events->event.type == YAML_SCALAR_EVENT) {
		const char *rest = after_key(message, (char *)events->event.data.scalar.value);

		if (rest)
			*line = yaml_events_line(events);
		if (!next_starts_node(events))
			break;
		if (rest || !skip_node(events, 0))
			return rest;
	}
	return NULL;
}

static const char *find_item(struct yaml_events *events, const char *message, size_t *line)
{
	for (size_t number = 1; next_starts_node(events); number++) {
		char step[32];

		snprintf(step, sizeof(step), "item %zu", number);

		const char *rest = after(message, step, ": ");
		if (rest)
			*line = yaml_events_line(events);
		if (rest || !skip_node(events, 0))
			return rest;
	}
	return NULL;
}

size_t yaml_locate(const char *text, const char *message)
{
	struct yaml_events events;
	struct error ignored;
	size_t line = 0;

	if (yaml_events_open(&events, text, &ignored) < 0)
		return 0;

	/* The starts of the stream and of the document come first. */
	for (int i = 0; i < 3 && !next_starts_node(&events); i++)
		continue;
	while (message && *message) {
		if (events.event.type == YAML_MAPPING_START_EVENT)
			message = find_member(&events, message, &line);
		else if (events.event.type == YAML_SEQUENCE_START_EVENT)
			message = find_item(&events, message, &line);
		else
			break;
	}
	yaml_events_close(&events);
	return line;
}
