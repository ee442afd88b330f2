#include "runtime/policy/request_rule.h"

#include <ctype.h>
#include <string.h>

#include "runtime/policy/preset.h"
#include "runtime/policy/request_path.h"

#define MAX_ITEMS 256
#define LONGEST_METHOD 32

/* Returns a new string: the item in its one spelling. */
typedef json_t *item_reader(const char *text, struct error *err);

static json_t *read_method(const char *text, struct error *err)
{
	char method[LONGEST_METHOD + 1];
	size_t length = 0;

	for (; length < LONGEST_METHOD &&
	       (isalpha((unsigned char)text[length]) || text[length] == '-');
	     length++)
		method[length] = (char)toupper((unsigned char)text[length]);
	if (length > 0 && !text[length])
		return json_built(json_stringn(method, length), err);
	error_set(err, ERROR_INVALID, "\"%.100s\" is not an HTTP method", text);
	error_remedy(err, "list each by itself, as in [GET, POST], or leave the key out for any");
	return NULL;
}

static json_t *read_path(const char *text, struct error *err)
{
	char path[REQUEST_PATH_SIZE];

	if (strstr(text, "**"))
		error_set(err, ERROR_INVALID, "one * at the end already matches every depth");
	else if (*text && text[strlen(text) - 1] == ' ')
		error_set(err, ERROR_INVALID, "the path ends with a space");
	else if (request_path_normalize(path, text, strlen(text), err) == 0)
		return json_built(json_string(path), err);
	error_prefix(err, "\"%.100s\"", text);
	error_remedy(err, "write a path with no host and no query, such as \"/v1/vendors/*\"");
	return NULL;
}

static int read_list(json_t *value, json_t **list, item_reader *read, struct error *err)
{
	json_t *written, *item;
	size_t i;

	if (field_strings(value, &written, err) < 0)
		return -1;
	if (json_array_size(written) == 0 || json_array_size(written) > MAX_ITEMS) {
		error_set(err, ERROR_INVALID, "expected 1 to %d items", MAX_ITEMS);
		return error_remedy(err, "leave the key out to permit any, or deny the host");
	}
	*list = json_built(json_array(), err);
	json_array_foreach(written, i, item) {
		json_t *text = *list ? read(json_string_value(item), err) : NULL;

		if (!text)
			return -1;
		if (json_array_append_new(*list, text) < 0)
			return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	}
	return 0;
}

static int read_methods(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, read_method, err);
}

static int read_paths(json_t *value, void *member, struct error *err)
{
	return read_list(value, member, read_path, err);
}

static int read_host(json_t *value, void *member, struct error *err)
{
	const char *text = "";

	if (field_string(value, &text, err) < 0)
		return -1;
	if (!strcasestr(text, "udp://") && !preset_is_named(text))
		return host_pattern_parse(text, member, err);
	error_set(err, ERROR_INVALID, "\"%.100s\" cannot have rules", text);
	return error_remedy(err, "give one TCP host, such as api.example.com");
}

int field_request_rule(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "host", read_host, offsetof(struct request_rule, host) },
		{ "methods", read_methods, offsetof(struct request_rule, methods) },
		{ "paths", read_paths, offsetof(struct request_rule, paths) },
		{ 0 },
	};

	if (fields_read(value, fields, member, err) < 0)
		return -1;
	if (json_text(value, "host", NULL))
		return 0;
	error_set(err, ERROR_INVALID, "the rule has no host");
	return error_remedy(err, "write {host: api.example.com, methods: [GET]}");
}

void request_rule_clear(struct request_rule *rule)
{
	json_decref(take_ptr(&rule->methods));
	json_decref(take_ptr(&rule->paths));
}

json_t *request_rule_describe(const struct request_rule *rule)
{
	char host[HOST_PATTERN_TEXT_SIZE];

	return json_pack("{ss sO? sO?}", "host", host_pattern_format(host, &rule->host), "methods",
			 rule->methods, "paths", rule->paths);
}

static bool is_same_list(const json_t *a, const json_t *b)
{
	return a == b || json_equal(a, b);
}

static size_t measure(const json_t *list)
{
	size_t bytes = 0, i;
	json_t *item;

	json_array_foreach(list, i, item)
		bytes += json_string_length(item) + strlen("\"\",");
	return bytes;
}

/* Returns 1 if `rule` is new and there is room for it, and 0 for a duplicate. */
static int check_room(const struct request_rules *rules, const struct request_rule *rule,
		      struct error *err)
{
	const size_t overhead = 64 + strlen(rule->host.name);
	size_t bytes = overhead + measure(rule->methods) + measure(rule->paths);

	for (size_t i = 0; i < rules->count; i++) {
		const struct request_rule *other = &rules->items[i];

		if (!host_extent_equals(&other->host, &rule->host))
			continue;
		if (other->host.port == rule->host.port &&
		    is_same_list(other->methods, rule->methods) &&
		    is_same_list(other->paths, rule->paths))
			return 0;
		bytes += overhead + measure(other->methods) + measure(other->paths);
	}
	if (rules->count < REQUEST_RULES_MAX && bytes <= REQUEST_RULES_MAX_HOST_BYTES)
		return 1;
	error_set(err, ERROR_INVALID, "there can be %d rules, and %d KiB of them for one host",
		  REQUEST_RULES_MAX, REQUEST_RULES_MAX_HOST_BYTES / 1024);
	return error_remedy(err, "join some with *");
}

int request_rules_add(struct request_rules *rules, json_t *value, struct error *err)
{
	CLEANUP(request_rule_clear) struct request_rule rule = { 0 };
	int room = field_request_rule(value, &rule, err) < 0 ? -1 : check_room(rules, &rule, err);

	if (room <= 0)
		return room;

	struct request_rule *items = reallocarray(rules->items, rules->count + 1, sizeof(rule));
	if (!items)
		return error_sys(err, "cannot hold the rules");
	rules->items = items;
	items[rules->count++] =
		(struct request_rule){ rule.host, take_ptr(&rule.methods), take_ptr(&rule.paths) };
	return 0;
}

int field_request_rules(json_t *value, void *member, struct error *err)
{
	json_t *item;
	size_t i;

	if (!json_is_array(value))
		return error_set(err, ERROR_INVALID, "expected a list of {host, methods, paths}");
	json_array_foreach(value, i, item)
		if (request_rules_add(member, item, err) < 0)
			return error_prefix(err, "item %zu", i + 1);
	return 0;
}

int request_rules_add_allowed(struct request_rules *rules, const json_t *network, struct error *err)
{
	const json_t *allow = json_object_get(network, "allow");
	json_t *item;
	size_t i;

	json_array_foreach(allow, i, item)
		if (json_is_object(item) && request_rules_add(rules, item, err) < 0)
			return error_prefix(err, "allow: item %zu", i + 1);
	return 0;
}

void request_rules_clear(struct request_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		request_rule_clear(&rules->items[i]);
	free(rules->items);
	*rules = (struct request_rules){ 0 };
}

json_t *request_rules_describe(const struct request_rules *rules)
{
	AUTO_JSON json_t *list = json_array();

	for (size_t i = 0; i < rules->count; i++)
		if (json_array_append_new(list, request_rule_describe(&rules->items[i])) < 0)
			return NULL;
	return take_ptr(&list);
}
