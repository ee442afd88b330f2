#include "runtime/policy/environment.h"

#include <ctype.h>
#include <string.h>

#include "runtime/policy/network_settings.h"
#include "runtime/policy/packages.h"
#include "runtime/policy/secret_name.h"

#define LONGEST_IMAGE 512
#define LONGEST_DESCRIPTION 4096

static const char *const rootfs_modes[] = {
	[ROOTFS_READ_ONLY] = "read-only",
	[ROOTFS_EPHEMERAL] = "ephemeral",
	NULL,
};

static int read_image(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	if (json_string_length(value) == 0 || json_string_length(value) > LONGEST_IMAGE) {
		error_set(err, ERROR_INVALID, "expected 1 to %d characters", LONGEST_IMAGE);
		return error_remedy(err,
				    "give an image's name or digest; see `sessionctl image ls`");
	}

	const char *image = json_string_value(value);
	if (isspace((unsigned char)image[0]) || isspace((unsigned char)image[strlen(image) - 1])) {
		error_set(err, ERROR_INVALID, "\"%.200s\" starts or ends with a space", image);
		return error_remedy(err, "remove it");
	}
	return 0;
}

static int read_description(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	if (json_string_length(value) > LONGEST_DESCRIPTION)
		return error_set(err, ERROR_INVALID, "the text has %zu bytes, and the most is %d",
				 json_string_length(value), LONGEST_DESCRIPTION);
	return 0;
}

static int read_rootfs(json_t *value, void *member, struct error *err)
{
	int choice = field_choice(value, rootfs_modes, err);

	if (choice < 0)
		return -1;
	*(enum rootfs_mode *)member = choice;
	return 0;
}

static int read_mounts(json_t *value, void *whole, struct error *err)
{
	struct environment *environment = whole;

	environment->mounts = host_mounts_parse(value, err);
	if (!environment->mounts)
		return -1;
	environment->mount_count = json_array_size(value);
	return 0;
}

static int read_volumes(json_t *value, void *whole, struct error *err)
{
	struct environment *environment = whole;

	environment->volumes = volume_mounts_parse(value, err);
	if (!environment->volumes)
		return -1;
	environment->volume_count = json_array_size(value);
	return 0;
}

static int read_exec(json_t *value, void *member, struct error *err)
{
	static const char *const words[] = {
		[EXEC_ANY] = "true", [EXEC_ONCE] = "once", [EXEC_NEVER] = "false", NULL
	};
	int choice = json_is_true(value) ? EXEC_ANY : EXEC_NEVER;

	if (!json_is_boolean(value))
		choice = field_choice(value, words, err);
	if (choice < 0)
		return -1;
	*(enum exec_mode *)member = choice;
	return 0;
}

/* These are read before the validator, which lists them so that a misspelling can lead to one. */
static int read_misplaced(json_t *value, void *unused, struct error *err)
{
	error_set(err, ERROR_INVALID, "this key cannot stand here");
	return error_remedy(err,
			    "one environment cannot name another, and variables go under \"env\"");
}

static const struct field keys[] = {
	{ "name", field_name, offsetof(struct environment, name) },
	{ "description", read_description, offsetof(struct environment, description) },
	{ "labels", field_labels, offsetof(struct environment, labels) },
	{ "image", read_image, offsetof(struct environment, image) },
	{ "host_view", field_host_view, offsetof(struct environment, host_view) },
	{ "network", field_network, offsetof(struct environment, network) },
	{ "rootfs", read_rootfs, offsetof(struct environment, rootfs) },
	{ "scratch", field_space, offsetof(struct environment, scratch) },
	{ "mounts", read_mounts, 0 },
	{ "env", field_variables, offsetof(struct environment, env) },
	{ "limits", field_limits, offsetof(struct environment, limits) },
	{ "ttl", field_lifetime, offsetof(struct environment, ttl_ms) },
	{ "idle_timeout", field_lifetime, offsetof(struct environment, idle_timeout_ms) },
	{ "volumes", read_volumes, 0 },
	{ "locked", field_bool, offsetof(struct environment, locked) },
	{ "exec", read_exec, offsetof(struct environment, exec) },
	{ "budget", field_budget, offsetof(struct environment, budget) },
	{ "request_rules", field_request_rules, offsetof(struct environment, request_rules) },
	{ "secrets", field_secret_names, offsetof(struct environment, secrets) },
	{ "packages", field_packages, offsetof(struct environment, recipe.packages) },
	{ "setup", field_commands, offsetof(struct environment, recipe.setup) },
	{ "build", field_build, offsetof(struct environment, recipe) },
	{ "config", read_misplaced, 0 },
	{ "metadata", read_misplaced, 0 },
	{ "environment", read_misplaced, 0 },
	{ 0 },
};

static int check_secrets(const struct environment *environment, struct error *err)
{
	json_t *name;
	size_t i;

	json_array_foreach(environment->secrets, i, name)
		if (json_object_get(environment->env, json_string_value(name))) {
			error_set(err, ERROR_INVALID, "secrets: %s is also set under env",
				  json_string_value(name));
			return error_remedy(err,
					    "remove it there: the variable holds a placeholder");
		}
	return 0;
}

/* Each of these needs an image. */
static int check_view_is_alone(const struct environment *environment, struct error *err)
{
	const struct {
		const char *key;
		bool asked;
	} others[] = {
		{ "image", environment->image },
		{ "rootfs", environment->rootfs != ROOTFS_READ_ONLY },
		{ "mounts", environment->mount_count > 0 },
		{ "volumes", environment->volume_count > 0 },
		{ "packages", json_object_size(environment->recipe.packages) > 0 },
		{ "setup", json_array_size(environment->recipe.setup) > 0 },
		{ "build: prepare", json_array_size(environment->recipe.prepare) > 0 },
		{ "secrets", json_array_size(environment->secrets) > 0 },
		{ "request_rules", environment->request_rules.count > 0 },
		{ "locked", environment->locked },
	};

	for (size_t i = 0; i < COUNT_OF(others); i++) {
		if (!others[i].asked)
			continue;
		error_set(err, ERROR_INVALID, "%s: cannot be combined with host_view",
			  others[i].key);
		return error_remedy(err, "remove one of them");
	}
	return 0;
}

static int fill(struct environment *environment, json_t *document, struct error *err)
{
	environment->document = json_incref(document);
	environment->limits = LIMITS_DEFAULT;
	environment->network = allowlist_new();
	if (!environment->network)
		return error_sys(err, "cannot hold the list of hosts");
	if (!document)
		return error_set(err, ERROR_INVALID, "the session's settings are missing");
	if (fields_read(document, keys, environment, err) < 0 ||
	    check_secrets(environment, err) < 0)
		return -1;
	if (request_rules_add_allowed(&environment->request_rules,
				      json_object_get(document, "network"), err) < 0)
		return error_prefix(err, "network");
	if (environment->host_view.on && check_view_is_alone(environment, err) < 0)
		return -1;
	for (size_t i = 0; i < environment->mount_count; i++)
		if (volume_mounts_check_apart(environment->volumes, environment->volume_count,
					      environment->mounts[i].target, err) < 0)
			return error_prefix(err, "mounts");
	return limits_fit_scratch(&environment->limits, &environment->scratch, err);
}

struct environment *environment_parse(json_t *document, struct error *err)
{
	struct environment *environment = calloc(1, sizeof(*environment));

	if (!environment) {
		error_sys(err, "cannot hold the session's settings");
		return NULL;
	}
	if (fill(environment, document, err) < 0) {
		environment_free(environment);
		return NULL;
	}
	return environment;
}

void environment_free(struct environment *environment)
{
	if (!environment)
		return;
	host_mounts_free(environment->mounts, environment->mount_count);
	volume_mounts_free(environment->volumes, environment->volume_count);
	allowlist_free(environment->network);
	request_rules_clear(&environment->request_rules);
	recipe_clear(&environment->recipe);
	json_decref(environment->secrets);
	json_decref(environment->document);
	free(environment);
}

json_t *environment_describe(const struct environment *environment)
{
	const struct {
		const char *key;
		json_t *value;
	} rows[] = {
		{ "network", network_settings_describe(environment->network) },
		{ "rootfs", json_string(rootfs_modes[environment->rootfs]) },
		{ "scratch", json_integer(environment->scratch) },
		{ "mounts", host_mounts_describe(environment->mounts, environment->mount_count) },
		{ "volumes",
		  volume_mounts_describe(environment->volumes, environment->volume_count) },
		{ "limits", limits_describe(&environment->limits) },
		{ "ttl", json_from_duration(environment->ttl_ms) },
		{ "idle_timeout", json_from_duration(environment->idle_timeout_ms) },
		{ "locked", json_boolean(environment->locked) },
		{ "exec", environment->exec == EXEC_ONCE
				  ? json_string("once")
				  : json_boolean(environment->exec == EXEC_ANY) },
		{ "budget", budget_describe(&environment->budget) },
		{ "request_rules", request_rules_describe(&environment->request_rules) },
		{ "secrets",
		  environment->secrets ? json_copy(environment->secrets) : json_array() },
		{ "env", json_sorted_keys(environment->env) },
	};
	AUTO_JSON json_t *description = json_object();
	int failed = 0;

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		failed |= json_object_set_new(description, rows[i].key, rows[i].value);
	if (environment->host_view.on)
		failed |= json_object_set(description, "host_view",
					  json_object_get(environment->document, "host_view"));
	failed |= json_object_update_new(description, recipe_describe(&environment->recipe, false));
	return failed ? NULL : take_ptr(&description);
}

json_t *environment_canonical(const struct environment *environment)
{
	static const char *const as_written[] = { "name", "description", "labels", "image", "env" };
	AUTO_JSON json_t *document = environment_describe(environment);

	/* A default stays one: it may follow a caller's setting, or become a warning. */
	if (json_is_null(json_object_get(environment->document, "scratch") ?: json_null()))
		json_object_del(document, "scratch");
	if (json_object_set_new(document, "limits", limits_describe_asked(&environment->limits)) <
	    0)
		return NULL;

	for (size_t i = 0; i < COUNT_OF(as_written); i++) {
		json_t *value = json_object_get(environment->document, as_written[i]);

		json_object_del(document, as_written[i]);
		if ((json_string_length(value) > 0 || json_object_size(value) > 0) &&
		    json_object_set(document, as_written[i], value) < 0)
			return NULL;
	}
	if (json_object_update_new(document, recipe_describe(&environment->recipe, true)) < 0)
		return NULL;
	return take_ptr(&document);
}
