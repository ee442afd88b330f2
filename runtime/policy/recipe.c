#include "runtime/policy/recipe.h"

#include "runtime/policy/named_values.h"
#include "runtime/policy/network_settings.h"
#include "runtime/policy/packages.h"

int field_commands(json_t *value, void *member, struct error *err)
{
	json_t *command;
	size_t i;

	if (field_strings(value, member, err) < 0)
		return -1;
	if (json_array_size(value) > RECIPE_MAX_COMMANDS) {
		error_set(err, ERROR_INVALID, "%zu commands, and the most is %d",
			  json_array_size(value), RECIPE_MAX_COMMANDS);
		return error_remedy(err, "an item may be a script of several lines");
	}
	json_array_foreach(value, i, command)
		if (json_string_length(command) == 0 ||
		    json_string_length(command) > RECIPE_MAX_COMMAND_BYTES)
			return error_set(err, ERROR_INVALID,
					 "item %zu: expected a command of 1 to %d bytes", i + 1,
					 RECIPE_MAX_COMMAND_BYTES);
	return 0;
}

/* Only plain entries: the methods and paths of any other would be dropped in silence. */
static int read_allow(json_t *value, void *member, struct error *err)
{
	struct allowlist **list = member;
	json_t *hosts = NULL;

	if (field_strings(value, &hosts, err) < 0)
		return -1;
	if (json_array_size(hosts) > RECIPE_MAX_HOSTS)
		return error_set(err, ERROR_INVALID, "%zu entries, and the most is %d",
				 json_array_size(hosts), RECIPE_MAX_HOSTS);
	*list = allowlist_new();
	if (!*list)
		return error_sys(err, "cannot hold the list of hosts");
	if (network_settings_read_hosts(hosts, *list, LIST_ALLOW, err) < 0)
		return -1;
	if (allowlist_count(*list, LIST_ALLOW) > RECIPE_MAX_HOSTS)
		return error_set(err, ERROR_INVALID, "with its presets it has over %d entries",
				 RECIPE_MAX_HOSTS);
	return 0;
}

int field_build(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "allow", read_allow, offsetof(struct recipe, allow) },
		{ "env", field_variables, offsetof(struct recipe, env) },
		{ "prepare", field_commands, offsetof(struct recipe, prepare) },
		{ "limits", field_limits, offsetof(struct recipe, limits) },
		{ "scratch", field_space, offsetof(struct recipe, scratch) },
		{ "timeout", field_lifetime, offsetof(struct recipe, timeout_ms) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

void recipe_clear(struct recipe *recipe)
{
	allowlist_free(recipe->allow);
	*recipe = (struct recipe){ 0 };
}

bool recipe_is_empty(const struct recipe *recipe)
{
	size_t count = json_array_size(recipe->prepare) + json_array_size(recipe->setup);
	const char *manager;
	json_t *names;

	json_object_foreach(recipe->packages, manager, names)
		count += json_array_size(names);
	return count == 0;
}

/* Consumes `value`, and leaves it out if it is an empty list or object, or 0. NULL fails. */
static int set_unless_empty(json_t *object, const char *key, json_t *value)
{
	if (!value || json_array_size(value) || json_object_size(value) ||
	    json_number_value(value) > 0)
		return json_object_set_new(object, key, value);
	json_decref(value);
	return 0;
}

static json_t *or_null(json_t *borrowed)
{
	return borrowed ? json_incref(borrowed) : json_null();
}

static json_t *describe_hosts(const struct recipe *recipe)
{
	return recipe->allow ? allowlist_describe(recipe->allow, LIST_ALLOW) : json_array();
}

static json_t *describe_build(const struct recipe *recipe, bool with_variables)
{
	AUTO_JSON json_t *build = json_object();

	if (set_unless_empty(build, "allow", describe_hosts(recipe)) < 0 ||
	    set_unless_empty(build, "env", or_null(with_variables ? recipe->env : NULL)) < 0 ||
	    set_unless_empty(build, "prepare", or_null(recipe->prepare)) < 0 ||
	    set_unless_empty(build, "limits", limits_describe_asked(&recipe->limits)) < 0 ||
	    set_unless_empty(build, "scratch", json_integer(recipe->scratch)) < 0 ||
	    set_unless_empty(build, "timeout", json_from_duration(recipe->timeout_ms)) < 0)
		return NULL;
	return take_ptr(&build);
}

json_t *recipe_describe(const struct recipe *recipe, bool with_variables)
{
	AUTO_JSON json_t *keys = json_object();

	if (set_unless_empty(keys, "packages", packages_describe(recipe->packages)) < 0 ||
	    set_unless_empty(keys, "setup", or_null(recipe->setup)) < 0 ||
	    set_unless_empty(keys, "build", describe_build(recipe, with_variables)) < 0)
		return NULL;
	return take_ptr(&keys);
}

bool recipe_equals(const struct recipe *a, const struct recipe *b)
{
	AUTO_JSON json_t *one = recipe_describe(a, true);
	AUTO_JSON json_t *other = recipe_describe(b, true);

	return json_equal(one, other);
}

static int add_commands(const json_t *commands, json_t *steps, struct error *err)
{
	for (size_t i = 0; i < json_array_size(commands); i++)
		if (json_array_append_new(steps,
					  json_pack("{s[sssO] s{}}", "argv", "/bin/sh", "-ec", "--",
						    json_array_get(commands, i), "env")) < 0)
			return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	return 0;
}

json_t *recipe_steps(const struct recipe *recipe, struct error *err)
{
	AUTO_JSON json_t *steps = json_built(json_array(), err);

	if (!steps || add_commands(recipe->prepare, steps, err) < 0 ||
	    packages_add_steps(recipe->packages, steps, err) < 0 ||
	    add_commands(recipe->setup, steps, err) < 0)
		return NULL;

	/* A command's variables would hide the session's, and those are the user's choice. */
	for (size_t i = 0; i < json_array_size(steps); i++) {
		json_t *env = json_object_get(json_array_get(steps, i), "env"), *value;
		const char *name;
		void *next;

		json_object_foreach_safe(env, next, name, value)
			if (json_object_get(recipe->env, name))
				json_object_del(env, name);
	}
	return take_ptr(&steps);
}

char *recipe_content(const struct recipe *recipe, struct error *err)
{
	AUTO_JSON json_t *steps = recipe_steps(recipe, err);
	AUTO_JSON json_t *content = json_pack("[O o o]", steps, describe_hosts(recipe),
					      json_incref(recipe->env) ?: json_object());
	char *text = json_dumps(content, JSON_COMPACT | JSON_SORT_KEYS);

	if (!text)
		error_set(err, ERROR_UNAVAILABLE, "out of memory");
	return text;
}
