#include "runtime/policy/environment.h"

#include <string.h>

#define LONGEST_IMAGE 512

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
	return 0;
}

static int read_hosts(json_t *value, struct allowlist *list, enum list_side side, struct error *err)
{
	json_t *entries, *entry;
	size_t index;

	if (field_strings(value, &entries, err) < 0)
		return -1;
	json_array_foreach(entries, index, entry)
		if (allowlist_add(list, side, json_string_value(entry), err) < 0)
			return json_array_size(entries) > 1
				       ? error_prefix(err, "item %zu", index + 1)
				       : -1;
	return 0;
}

static int read_allow(json_t *value, void *list, struct error *err)
{
	return read_hosts(value, list, LIST_ALLOW, err);
}

static int read_deny(json_t *value, void *list, struct error *err)
{
	return read_hosts(value, list, LIST_DENY, err);
}

static int read_unlisted(json_t *value, void *list, struct error *err)
{
	static const char *const choices[] = { "refuse", "ask", NULL };
	int choice = field_choice(value, choices, err);

	if (choice <= 0)
		return choice;
	error_set(err, ERROR_UNSUPPORTED, "\"ask\" is not offered yet");
	return error_remedy(err, "use \"refuse\", and list the hosts that the session needs");
}

static int read_network(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "allow", read_allow, 0 },
		{ "deny", read_deny, 0 },
		{ "unlisted", read_unlisted, 0 },
		{ 0 },
	};

	return fields_read(value, fields, *(struct allowlist **)member, err);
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

static const struct field keys[] = {
	{ "name", field_name, offsetof(struct environment, name) },
	{ "labels", field_labels, offsetof(struct environment, labels) },
	{ "image", read_image, offsetof(struct environment, image) },
	{ "network", read_network, offsetof(struct environment, network) },
	{ "rootfs", read_rootfs, offsetof(struct environment, rootfs) },
	{ "scratch", field_scratch, offsetof(struct environment, scratch) },
	{ "mounts", read_mounts, 0 },
	{ "env", field_variables, offsetof(struct environment, env) },
	{ "limits", field_limits, offsetof(struct environment, limits) },
	{ 0 },
};

static int fill(struct environment *environment, json_t *document, struct error *err)
{
	environment->document = json_incref(document);
	environment->limits = LIMITS_DEFAULT;
	environment->network = allowlist_new();
	if (!environment->network)
		return error_sys(err, "cannot hold the list of hosts");
	if (!document)
		return error_set(err, ERROR_INVALID, "the session's settings are missing");
	if (fields_read(document, keys, environment, err) < 0)
		return -1;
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
	allowlist_free(environment->network);
	json_decref(environment->document);
	free(environment);
}

static json_t *describe_hosts(const struct allowlist *list, enum list_side side)
{
	AUTO_JSON json_t *hosts = json_array();
	char text[HOST_PATTERN_TEXT_SIZE];

	for (size_t i = 0; i < allowlist_count(list, side); i++) {
		host_pattern_format(text, allowlist_entry(list, side, i));
		if (json_array_append_new(hosts, json_string(text)) < 0)
			return NULL;
	}
	return take_ptr(&hosts);
}

static json_t *describe_variables(json_t *variables)
{
	AUTO_JSON json_t *names = json_array();
	const char *name;
	json_t *value;

	json_object_foreach(variables, name, value)
		if (json_array_append_new(names, json_string(name)) < 0)
			return NULL;
	return take_ptr(&names);
}

json_t *environment_describe(const struct environment *environment)
{
	json_t *network = json_pack(
		"{so so ss}", "allow", describe_hosts(environment->network, LIST_ALLOW), "deny",
		describe_hosts(environment->network, LIST_DENY), "unlisted", "refuse");

	return json_pack("{so ss sI so so so}", "network", network, "rootfs",
			 rootfs_modes[environment->rootfs], "scratch",
			 (json_int_t)environment->scratch, "mounts",
			 host_mounts_describe(environment->mounts, environment->mount_count),
			 "limits", limits_describe(&environment->limits), "env",
			 describe_variables(environment->env));
}
