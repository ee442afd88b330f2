/*
 * An alias becomes a copy of its anchor's value, and costs what that value cost. So neither the
 * size nor the depth of the result can grow past the limits, however aliases are stacked.
 */
#include "runtime/policy/yaml_document.h"

#include <string.h>

#include "runtime/policy/settings_file.h"
#include "runtime/policy/text_file.h"
#include "runtime/policy/yaml_events.h"
#include "runtime/policy/yaml_scalar.h"

/* A value costs its text and this. The most leaves room for the longest list of hosts. */
#define VALUE_COST 32
#define MOST_COST (4 * SETTINGS_FILE_MAX_BYTES)

struct reader {
	struct yaml_events events;
	const char *const *text_keys;
	json_t *anchors; /* name: {value, cost, height}, once the value is complete */
	int64_t cost;
	int64_t depth, deepest;
	struct error *err;
};

static json_t *read_node(struct reader *reader, bool as_text);

static int refuse(const struct reader *reader, const char *why, const char *remedy)
{
	error_set(reader->err, ERROR_INVALID, "line %zu: %s", yaml_events_line(&reader->events),
		  why);
	return error_remedy(reader->err, "%s", remedy);
}

/* Returns the type of the next event. */
static int advance(struct reader *reader)
{
	if (yaml_events_next(&reader->events, reader->err) < 0)
		return -1;
	return reader->events.event.type;
}

static int charge(struct reader *reader, int64_t cost, int64_t height)
{
	reader->cost += cost;
	if (reader->depth + height > reader->deepest)
		reader->deepest = reader->depth + height;
	if (reader->deepest > YAML_MAX_DEPTH)
		return refuse(reader, "the values are nested too deeply", "check the brackets");
	if (reader->cost > MOST_COST)
		return refuse(reader, "there are too many values, counting those of aliases",
			      "shorten the lists");
	return 0;
}

static bool is_text_key(const struct reader *reader, const char *key)
{
	for (const char *const *listed = reader->text_keys; listed && *listed; listed++)
		if (strcmp(*listed, key) == 0)
			return true;
	return false;
}

/* Returns a copy of the current event's text. */
static char *read_key(struct reader *reader, const json_t *object)
{
	const yaml_event_t *event = &reader->events.event;
	const char *key = (const char *)event->data.scalar.value;

	if (event->type != YAML_SCALAR_EVENT || strlen(key) != event->data.scalar.length) {
		refuse(reader, "a key has to be plain text", "put a value such as {{x}} in quotes");
	} else if (strcmp(key, "<<") == 0) {
		refuse(reader, "merge keys (<<) are not read", "write the keys out");
	} else if (strstr(key, NO_BREAK_SPACE)) {
		refuse(reader, "the line has a non-breaking space", "retype it with plain spaces");
	} else if (json_object_get(object, key)) {
		error_set(reader->err, ERROR_INVALID, "line %zu: duplicate key \"%.200s\"",
			  yaml_events_line(&reader->events), key);
		error_remedy(reader->err, "join the two, or remove one");
	} else if (charge(reader, strlen(key), 0) == 0) {
		char *copy = strdup(key);

		if (!copy)
			error_sys(reader->err, "cannot hold a key");
		return copy;
	}
	return NULL;
}

static int read_member(struct reader *reader, json_t *object, bool as_text)
{
	AUTO_FREE char *key = read_key(reader, object);

	if (!key || advance(reader) < 0)
		return -1;

	json_t *value = read_node(reader, as_text || is_text_key(reader, key));
	if (!value)
		return -1;
	if (json_object_set_new(object, key, value) < 0)
		return refuse(reader, "the key is not valid text", "remove its escapes");
	return 0;
}

static int read_item(struct reader *reader, json_t *list, bool as_text)
{
	json_t *value = read_node(reader, as_text);

	if (!value)
		return -1;
	return json_array_append_new(list, value) < 0 ? error_sys(reader->err, "cannot hold a list")
						      : 0;
}

static json_t *read_collection(struct reader *reader, bool as_text)
{
	bool is_list = reader->events.event.type == YAML_SEQUENCE_START_EVENT;
	AUTO_JSON json_t *whole = json_built(is_list ? json_array() : json_object(), reader->err);
	int type;

	if (!whole || charge(reader, VALUE_COST, 1) < 0)
		return NULL;
	reader->depth++;
	while ((type = advance(reader)) != YAML_SEQUENCE_END_EVENT &&
	       type != YAML_MAPPING_END_EVENT)
		if (type < 0 || (is_list ? read_item : read_member)(reader, whole, as_text) < 0)
			return NULL;
	reader->depth--;
	return take_ptr(&whole);
}

static json_t *read_scalar(struct reader *reader, bool as_text)
{
	const yaml_event_t *event = &reader->events.event;

	if (charge(reader, VALUE_COST + event->data.scalar.length, 0) < 0)
		return NULL;
	return json_built(yaml_scalar_value(event, as_text), reader->err);
}

static json_t *read_alias(struct reader *reader)
{
	const char *name = (const char *)reader->events.event.data.alias.anchor;
	json_t *anchor = json_object_get(reader->anchors, name);

	if (!anchor) {
		refuse(reader, "a value that starts with * is an alias, and this one has no anchor",
		       "put the value in quotes");
		return NULL;
	}
	if (charge(reader, json_whole(anchor, "cost"), json_whole(anchor, "height")) < 0)
		return NULL;
	return json_built(json_deep_copy(json_object_get(anchor, "value")), reader->err);
}

struct properties {
	const yaml_char_t *anchor, *tag;
};

static struct properties properties_of(const yaml_event_t *event)
{
	if (event->type == YAML_SCALAR_EVENT)
		return (struct properties){ event->data.scalar.anchor, event->data.scalar.tag };
	if (event->type == YAML_SEQUENCE_START_EVENT)
		return (struct properties){ event->data.sequence_start.anchor,
					    event->data.sequence_start.tag };
	return (struct properties){ event->data.mapping_start.anchor,
				    event->data.mapping_start.tag };
}

static json_t *read_content(struct reader *reader, bool as_text)
{
	return reader->events.event.type == YAML_SCALAR_EVENT ? read_scalar(reader, as_text)
							      : read_collection(reader, as_text);
}

static json_t *read_anchored(struct reader *reader, const char *anchor, bool as_text)
{
	AUTO_FREE char *name = strdup(anchor);
	int64_t cost_before = reader->cost, deepest_before = reader->deepest;

	reader->deepest = reader->depth;
	AUTO_JSON json_t *value = read_content(reader, as_text);
	if (!value)
		return NULL;

	json_t *entry = json_pack("{sO sI sI}", "value", value, "cost",
				  (json_int_t)(reader->cost - cost_before), "height",
				  (json_int_t)(reader->deepest - reader->depth));
	if (deepest_before > reader->deepest)
		reader->deepest = deepest_before;
	if (json_object_set_new(reader->anchors, name, entry) < 0)
		return json_built(NULL, reader->err);
	return take_ptr(&value);
}

/* Reads the value that starts at the current event. */
static json_t *read_node(struct reader *reader, bool as_text)
{
	if (reader->events.event.type == YAML_ALIAS_EVENT)
		return read_alias(reader);

	struct properties has = properties_of(&reader->events.event);
	if (has.tag && strcmp((const char *)has.tag, YAML_STR_TAG) != 0) {
		refuse(reader, "a value that starts with ! is a tag, and only !!str is read",
		       "put the value in quotes");
		return NULL;
	}
	if (has.anchor)
		return read_anchored(reader, (const char *)has.anchor, as_text);
	return read_content(reader, as_text);
}

/* Empty documents, such as a closing "---" makes, are passed over. */
static json_t *read_stream(struct reader *reader)
{
	AUTO_JSON json_t *found = json_null();

	for (int type; (type = advance(reader)) != YAML_STREAM_END_EVENT;) {
		if (type < 0)
			return NULL;
		if (type != YAML_DOCUMENT_START_EVENT)
			continue;

		size_t line = yaml_events_line(&reader->events);
		AUTO_JSON json_t *value = advance(reader) < 0 ? NULL : read_node(reader, false);
		if (!value)
			return NULL;
		if (json_is_null(found)) {
			found = take_ptr(&value);
		} else if (!json_is_null(value)) {
			error_set(reader->err, ERROR_INVALID, "line %zu: a second document starts",
				  line);
			error_remedy(reader->err, "give each document its own file");
			return NULL;
		}
	}
	return take_ptr(&found);
}

json_t *yaml_document_parse(const char *text, const char *const *text_keys, struct error *err)
{
	AUTO_JSON json_t *anchors = json_built(json_object(), err);
	struct reader reader = { .text_keys = text_keys, .anchors = anchors, .err = err };

	if (!anchors || yaml_events_open(&reader.events, text, err) < 0)
		return NULL;

	json_t *document = read_stream(&reader);
	yaml_events_close(&reader.events);
	return document;
}
