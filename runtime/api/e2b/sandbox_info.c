#include "runtime/api/e2b/sandbox_info.h"

#include <time.h>

#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/egress.h"
#include "runtime/api/node_pages.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/session_list.h"

/* The SDK picks its features by this. It is the last one with no metadata on files. */
#define ENVD_VERSION "0.5.7"

/* The SDK makes host names from this, with no request to refuse. Their failed lookup says why. */
#define DOMAIN "sessiond-does-not-offer-public-hosts.invalid"

/*
 * E2B's list has no place to name a node that is down. So each later token ends with this and that
 * name, and after the last page comes one that fails.
 */
#define MISSED '~'

#define NEVER "9999-12-31T23:59:59.000Z"

static const char *template_of(const json_t *record)
{
	return json_text(record, "environment", json_text(record, "image", ""));
}

json_t *e2b_sandbox_describe(const json_t *record, struct error *err)
{
	const json_t *limits = json_object_get(record, "limits");
	const char *id = json_text(record, "id", ""), *state = json_text(record, "state", "");
	double cpus = json_number_value(json_object_get(limits, "cpus"));

	if (!record)
		return NULL;
	if (strcmp(state, "ended") == 0) {
		error_set(err, ERROR_SESSION_ENDED, "session %s has ended (%s)", id,
			  json_text(record, "end_reason", "no reason recorded"));
		return NULL;
	}
	return json_built(
		json_pack("{ss ss ss ss ss ss ss ss sO sI sI sI so}", "sandboxID", id, "templateID",
			  template_of(record), "clientID", "sessiond", "envdVersion", ENVD_VERSION,
			  "domain", DOMAIN, "state", state, "startedAt",
			  json_text(record, "created_at", ""), "endAt",
			  json_text(record, "expires_at", NEVER), "metadata",
			  json_object_get(record, "labels"), "cpuCount",
			  (json_int_t)(cpus > 0 ? cpus + 0.999 : sysconf(_SC_NPROCESSORS_ONLN)),
			  "memoryMB", (json_int_t)(json_whole(limits, "memory") / MIB),
			  "diskSizeMB", (json_int_t)(json_whole(record, "scratch") / MIB),
			  "network", e2b_egress_describe(record)),
		err);
}

static int parse_pairs(struct target *pairs, const char *text, struct error *err)
{
	AUTO_JSON json_t *target = json_built(json_sprintf("/?%s", text), err);

	return target ? target_parse(pairs, json_string_value(target), err) : -1;
}

/* The SDK escapes each key and value once more before it joins them. */
static json_t *unescape(const char *text, struct error *err)
{
	CLEANUP(target_release) struct target target = { 0 };
	AUTO_JSON json_t *path = json_sprintf("/%s", text);

	if (!path || strpbrk(text, "/?") || target_parse(&target, json_string_value(path), err) < 0)
		return json_string(text);
	return json_incref(json_array_get(target.segments, 0));
}

static int read_metadata(const char *text, json_t *labels, struct error *err)
{
	CLEANUP(target_release) struct target pairs = { 0 };
	json_t *values, *value;
	const char *key;
	size_t i;

	if (!text_is_utf8(text, strlen(text)) || parse_pairs(&pairs, text, err) < 0)
		return error_set(err, ERROR_INVALID, "metadata: expected KEY=VALUE&KEY=VALUE");
	json_object_foreach(pairs.query, key, values)
		json_array_foreach(values, i, value)
			if (json_array_size(labels) == LABELS_MAX ||
			    json_array_append_new(
				    labels, json_pack("[oo]", unescape(key, err),
						      unescape(json_string_value(value), err))) < 0)
				return error_set(err, ERROR_INVALID,
						 "metadata: expected at most %d pairs, in UTF-8",
						 LABELS_MAX);
	return 0;
}

struct wanted {
	bool running, paused;
	const char *template, *started_after;
};

static int read_states(const struct call *call, struct wanted *wanted, struct error *err)
{
	const json_t *lists = json_object_get(call->target.query, "state");
	json_t *list;
	size_t i;

	wanted->running = wanted->paused = !lists;
	json_array_foreach(lists, i, list)
		for (const char *at = json_string_value(list); *at; at += strspn(at, ",")) {
			size_t length = strcspn(at, ",");

			if (length == strlen("running") && text_starts_with(at, "running"))
				wanted->running = true;
			else if (length == strlen("paused") && text_starts_with(at, "paused"))
				wanted->paused = true;
			else
				return error_set(err, ERROR_INVALID,
						 "state: expected running or paused");
			at += length;
		}
	return 0;
}

static int read_wanted(const struct call *call, struct wanted *wanted, struct error *err)
{
	const char *order = call_query(call, "order"), *after = call_query(call, "startedAfter");
	const char *rest = after ? strptime(after, "%Y-%m-%dT%H:%M:%S", &(struct tm){ 0 }) : NULL;

	*wanted =
		(struct wanted){ .template = call_query(call, "template"), .started_after = after };
	if (order && strcmp(order, "asc") != 0)
		return e2b_not_offered("any order but \"asc\"", err);
	if (after && (!rest || strcmp(rest + strspn(rest, ".0123456789"), "Z") != 0))
		return error_set(err, ERROR_INVALID,
				 "startedAfter: expected a time such as 2026-01-05T09:30:00.000Z");
	return read_states(call, wanted, err);
}

/* Times in UTC sort as text, once the "Z" is left off. */
static bool is_wanted(const struct wanted *wanted, const json_t *record)
{
	const char *state = json_text(record, "state", ""), *after = wanted->started_after;

	return ((wanted->running && strcmp(state, "running") == 0) ||
		(wanted->paused && strcmp(state, "paused") == 0)) &&
	       (!wanted->template || strcmp(wanted->template, template_of(record)) == 0) &&
	       (!after ||
		strncmp(json_text(record, "created_at", ""), after, strlen(after) - 1) >= 0);
}

static json_t *list_here(struct call *call, const struct page *page, struct error *err)
{
	AUTO_JSON json_t *labels = json_array();
	struct session_filter filter = { .labels = labels };

	if (read_metadata(call_query(call, "metadata") ?: "", labels, err) < 0)
		return NULL;
	return session_list(call->manager, &call->caller, &filter, page, err);
}

static int refuse_incomplete(const char *node, struct error *err)
{
	error_set(err, ERROR_NODE_UNAVAILABLE, "the list is incomplete: node %s did not answer",
		  node);
	return error_remedy(err,
			    "the earlier pages hold the other nodes' sandboxes; try again later");
}

static int add_next_token(const struct call *call, const json_t *list, const char *missed,
			  struct error *err)
{
	const char *next = json_text(list, "next_page", "");

	missed = missed
			 ?: json_string_value(
				    json_array_get(json_object_get(list, "unavailable"), 0));

	AUTO_JSON json_t *token = json_built(
		missed ? json_sprintf("%s%c%s", next, MISSED, missed) : json_string(next), err);
	if (json_string_length(token))
		http_add_header(call->http, "X-Next-Token", json_string_value(token));
	return token ? 0 : -1;
}

/* Cuts the name off `token`, which may be NULL. Leaves `missed` NULL if there is none. */
static int take_missed(char *token, const char **missed, struct error *err)
{
	char *mark = token ? strchr(token, MISSED) : NULL;

	*missed = mark ? mark + 1 : NULL;
	if (!mark)
		return 0;
	if (!identifier_is_node_name(*missed))
		return error_set(err, ERROR_INVALID, "nextToken: that is not a page of this list");
	*mark = '\0';
	return *token ? 0 : refuse_incomplete(*missed, err);
}

json_t *e2b_answer_list(struct call *call, struct error *err)
{
	AUTO_JSON json_t *sandboxes = json_array();
	const char *given = call_query(call, "nextToken"), *missed;
	AUTO_FREE char *token = given ? strdup(given) : NULL;
	struct wanted wanted;
	json_t *record;
	size_t i;

	if (given && !token)
		return json_built(NULL, err);
	if (read_wanted(call, &wanted, err) < 0 || take_missed(token, &missed, err) < 0)
		return NULL;

	AUTO_JSON json_t *list =
		node_pages_list(call, &(struct page){ token, call->page.limit }, list_here, err);
	if (!list)
		return NULL;
	json_array_foreach(json_object_get(list, "data"), i, record)
		if (is_wanted(&wanted, record) &&
		    json_array_append_new(sandboxes, e2b_sandbox_describe(record, err)) < 0)
			return json_built(NULL, err);
	if (add_next_token(call, list, missed, err) < 0)
		return NULL;
	return json_built(take_ptr(&sandboxes), err);
}
