/* events and tenant events: one line each, as "TIME TYPE [HOST:PORT] key=value ...", or as JSON. */
#include <string.h>

#include "cli/client/event_stream.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "runtime/policy/suggestion.h"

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

static int show_event(json_t *event, void *context, struct error *err)
{
	const struct invocation *call = context;

	if (call->json)
		print_json_line(event);
	else
		print_event(event);
	return call->follow ? print_flush(err) : 0;
}

/* Keeps one of each kind, since a log can hold a great many. */
static int keep_refusal(json_t *event, void *refusals, struct error *err)
{
	if (strcmp(json_text(event, "type", ""), "net.refused") != 0)
		return 0;
	json_object_del(event, "seq");
	json_object_del(event, "time");

	AUTO_FREE char *kind = json_dumps(event, JSON_COMPACT);
	if (json_object_set(refusals, kind, event) < 0)
		return error_sys(err, "cannot hold the refusals");
	return 0;
}

static int suggest(const struct invocation *call, const struct url *url, struct error *err)
{
	AUTO_JSON json_t *kinds = json_object();
	AUTO_JSON json_t *refusals = json_array();
	const char *kind;
	json_t *item;
	size_t i;

	if (client_visit(&call->client, url, keep_refusal, kinds, err) < 0)
		return -1;
	json_object_foreach(kinds, kind, item)
		json_array_append(refusals, item);

	AUTO_JSON json_t *entries = json_built(suggestion_from_events(refusals), err);
	if (!entries)
		return -1;
	if (call->json) {
		print_json(entries);
		return STATUS_OK;
	}
	json_array_foreach(entries, i, item)
		print_line(json_string_value(item));
	if (json_array_size(entries) == 0)
		print_note("no connection was refused for want of an allow entry");
	return STATUS_OK;
}

int check_events(const struct invocation *call, struct error *err)
{
	if (call->suggest && call->follow)
		return error_set(err, ERROR_INVALID, "--suggest and --follow do not go together");
	return 0;
}

int command_events(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/sessions/*/events", call->operands[0]);
	url_add_query(&url, "after", call->after);
	if (call->suggest)
		return suggest(call, &url, err);
	if (call->follow)
		return event_stream_follow(&call->client, &url, show_event, call, err);
	return client_visit(&call->client, &url, show_event, call, err);
}

int command_tenant_events(struct invocation *call, struct error *err)
{
	struct url url;

	url_init(&url, "/v1/tenants/*/events", call->operands[0]);
	url_add_query(&url, "after", call->after);
	return client_visit(&call->client, &url, show_event, call, err);
}
