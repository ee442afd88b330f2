/*
 * The request has not been validated, since it may be valid only with the base (a large scratch
 * beside the base's memory). A value of the wrong type simply replaces the base's, and the
 * validator then refuses it. The request's items go first, so an error's "item 2" is the caller's.
 */
#include "runtime/policy/environment_merge.h"

#include <string.h>

#include "runtime/policy/environment_lock.h"
#include "runtime/policy/hosted_form.h"
#include "runtime/policy/network_settings.h"

/* Returns a new reference. `base` and `added` have the same type. NULL means no memory. */
typedef json_t *merger(json_t *base, json_t *added);

/* A table ends with an empty row. A key that has no row is replaced. */
struct rule {
	const char *key;
	json_type type;
	merger *merge;
};

static json_t *merge_keys(json_t *base, json_t *added, const struct rule *rules)
{
	AUTO_JSON json_t *merged = json_copy(base);
	const char *key;
	json_t *value;

	json_object_foreach(added, key, value) {
		json_t *old = json_object_get(base, key);
		const struct rule *rule = rules;

		if (old && json_is_null(value))
			continue;
		while (rule->key && strcmp(rule->key, key) != 0)
			rule++;

		bool merges = old && rule->key && json_typeof(value) == rule->type;
		if (json_object_set_new(merged, key,
					merges ? rule->merge(old, value) : json_incref(value)) < 0)
			return NULL;
	}
	return take_ptr(&merged);
}

/* Commands run in order, and the request's may need the base's. */
static json_t *merge_in_order(json_t *base, json_t *added)
{
	AUTO_JSON json_t *merged = json_copy(base);

	return json_array_extend(merged, added) < 0 ? NULL : take_ptr(&merged);
}

static json_t *merge_lists(json_t *base, json_t *added)
{
	return merge_in_order(added, base);
}

static json_t *merge_packages(json_t *base, json_t *added)
{
	AUTO_JSON json_t *merged = json_copy(added);
	const char *manager;
	json_t *names;

	json_object_foreach(base, manager, names) {
		json_t *more = json_object_get(added, manager) ?: json_null();

		if (json_is_null(more) && json_object_set(merged, manager, names) < 0)
			return NULL;
		if (json_is_array(more) &&
		    json_object_set_new(merged, manager, merge_in_order(names, more)) < 0)
			return NULL;
	}
	return take_ptr(&merged);
}

static json_t *merge_named_values(json_t *base, json_t *added)
{
	AUTO_JSON json_t *merged = json_copy(base);

	return json_object_update(merged, added) < 0 ? NULL : take_ptr(&merged);
}

static json_t *merge_by_target(json_t *base, json_t *added)
{
	AUTO_JSON json_t *merged = json_copy(added);
	AUTO_JSON json_t *taken = json_object();
	struct error ignored;
	json_t *item;
	size_t i;

	json_array_foreach(added, i, item) {
		json_t *written = json_object_get(item, "target");
		AUTO_FREE char *target = NULL;

		if (written && field_mount_target(written, &target, &ignored) == 0 &&
		    json_object_set_new(taken, target, json_true()) < 0)
			return NULL;
	}
	json_array_foreach(base, i, item)
		if (!json_object_get(taken, json_text(item, "target", "")) &&
		    json_array_append(merged, item) < 0)
			return NULL;
	return take_ptr(&merged);
}

static json_t *merge_limits(json_t *base, json_t *added)
{
	static const struct rule rules[] = { { 0 } };

	return merge_keys(base, added, rules);
}

static json_t *merge_network(json_t *base, json_t *added)
{
	static const struct rule rules[] = {
		{ "allow", JSON_ARRAY, merge_lists },
		{ "deny", JSON_ARRAY, merge_lists },
		{ 0 },
	};

	return merge_keys(base, added, rules);
}

static bool has_rule_for(const struct request_rules *rules, const struct host_pattern *host)
{
	for (size_t i = 0; i < rules->count; i++)
		if (host_extent_equals(&rules->items[i].host, host) &&
		    rules->items[i].host.port == host->port)
			return true;
	return false;
}

/* Rules for one host add up, so under a lock the request's must replace them to narrow anything. */
static void drop_replaced_rules(json_t *described, const struct request_rules *base,
				json_t *request)
{
	CLEANUP(request_rules_clear) struct request_rules asked = { 0 };
	json_t *listed = json_object_get(request, "request_rules");
	struct error ignored;

	if ((json_is_array(listed) && field_request_rules(listed, &asked, &ignored) < 0) ||
	    request_rules_add_allowed(&asked, json_object_get(request, "network"), &ignored) < 0)
		return;
	for (size_t i = base->count; i-- > 0;)
		if (has_rule_for(&asked, &base->items[i].host))
			json_array_remove(described, i);
}

static json_t *merge_documents(const struct environment *base, json_t *request)
{
	static const struct rule rules[] = {
		{ "network", JSON_OBJECT, merge_network },
		{ "limits", JSON_OBJECT, merge_limits },
		{ "budget", JSON_OBJECT, merge_limits },
		{ "labels", JSON_OBJECT, merge_named_values },
		{ "env", JSON_OBJECT, merge_named_values },
		{ "mounts", JSON_ARRAY, merge_by_target },
		{ "volumes", JSON_ARRAY, merge_by_target },
		{ "request_rules", JSON_ARRAY, merge_lists },
		{ "secrets", JSON_ARRAY, merge_lists },
		{ "packages", JSON_OBJECT, merge_packages },
		{ "setup", JSON_ARRAY, merge_in_order },
		{ "build", JSON_OBJECT, merge_limits },
		{ 0 },
	};
	AUTO_JSON json_t *document = environment_canonical(base);

	json_object_del(document, "name");
	json_object_del(document, "description");
	if (base->locked &&
	    json_is_array(json_object_get(json_object_get(request, "network"), "allow")))
		json_object_del(json_object_get(document, "network"), "allow");
	if (base->locked)
		drop_replaced_rules(json_object_get(document, "request_rules"),
				    &base->request_rules, request);
	if (base->locked && json_is_array(json_object_get(request, "secrets")))
		json_object_del(document, "secrets");
	return document ? merge_keys(document, request, rules) : NULL;
}

json_t *environment_merge(const struct environment *base, json_t *request, struct error *err)
{
	AUTO_JSON json_t *ours = hosted_form_convert(request, err);

	if (!ours || network_settings_refuse_bounds(json_object_get(ours, "network"), err) < 0)
		return NULL;
	if (!base)
		return take_ptr(&ours);

	AUTO_JSON json_t *document = json_built(merge_documents(base, ours), err);
	if (!document || !base->locked)
		return take_ptr(&document);

	AUTO_ENVIRONMENT struct environment *merged = environment_parse(document, err);
	if (!merged || environment_lock_apply(merged, base, ours, err) < 0)
		return NULL;
	return json_built(environment_canonical(merged), err);
}
