#include "runtime/policy/hosted_form.h"

#include "runtime/policy/environment.h"
#include "runtime/policy/network_settings.h"
#include "runtime/policy/packages.h"
#include "runtime/policy/preset.h"

enum networking_type {
	NETWORKING_UNSET = -1,
	NETWORKING_LIMITED,
	NETWORKING_UNRESTRICTED,
};

struct networking {
	enum networking_type type;
	json_t *hosts;
	bool package_managers;
};

static int read_networking_type(json_t *value, void *member, struct error *err)
{
	static const char *const types[] = { "limited", "unrestricted", NULL };
	int choice = field_choice(value, types, err);

	*(enum networking_type *)member = choice;
	return choice < 0 ? -1 : 0;
}

static int read_mcp_servers(json_t *value, void *unused, struct error *err)
{
	bool wanted = false;

	if (field_bool(value, &wanted, err) < 0)
		return -1;
	if (!wanted)
		return 0;
	error_set(err, ERROR_UNSUPPORTED, "the agent's MCP servers are not known here");
	return error_remedy(err, "set it to false, and list their hosts in allowed_hosts");
}

static int read_networking(json_t *value, void *list, struct error *err)
{
	static const struct field fields[] = {
		{ "type", read_networking_type, offsetof(struct networking, type) },
		{ "allowed_hosts", field_any, offsetof(struct networking, hosts) },
		{ "allow_package_managers", field_bool,
		  offsetof(struct networking, package_managers) },
		{ "allow_mcp_servers", read_mcp_servers, 0 },
		{ 0 },
	};
	struct networking asked = { .type = NETWORKING_UNSET };

	if (fields_read(value, fields, &asked, err) < 0)
		return -1;
	if (asked.type == NETWORKING_UNSET) {
		error_set(err, ERROR_INVALID, "\"type\" is missing");
		return error_remedy(err, "use one of: limited, unrestricted");
	}
	if (asked.type == NETWORKING_UNRESTRICTED && json_array_size(asked.hosts) > 0) {
		error_set(err, ERROR_INVALID,
			  "allowed_hosts: this limits nothing when the type is "
			  "unrestricted");
		return error_remedy(err, "make the type limited, or remove the list");
	}
	if (asked.hosts && network_settings_read_hosts(asked.hosts, list, LIST_ALLOW, err) < 0)
		return error_prefix(err, "allowed_hosts");
	if (asked.type == NETWORKING_UNRESTRICTED)
		return allowlist_add(list, LIST_ALLOW, "*", err);
	return asked.package_managers ? preset_allow_all(list, err) : 0;
}

/* Ours, but for its `type`. */
static json_t *convert_packages(json_t *value, struct error *err)
{
	static const char *const types[] = { "packages", NULL };
	json_t *type = json_object_get(value, "type"), *checked = NULL;
	AUTO_JSON json_t *lists = json_built(json_copy(value), err);

	if (type && !json_is_null(type) && field_choice(type, types, err) < 0) {
		error_prefix(err, "type");
		return NULL;
	}
	json_object_del(lists, "type");
	if (!lists || field_packages(lists, &checked, err) < 0)
		return NULL;
	return json_built(packages_describe(checked), err);
}

static int check_packages(json_t *value, void *unused, struct error *err)
{
	AUTO_JSON json_t *packages = convert_packages(value, err);

	return packages ? 0 : -1;
}

static int read_config_type(json_t *value, void *unused, struct error *err)
{
	static const char *const types[] = { "cloud", "self_hosted", NULL };

	return field_choice(value, types, err) < 0 ? -1 : 0;
}

static json_t *network_from_config(json_t *config, struct error *err)
{
	static const struct field fields[] = {
		{ "type", read_config_type, 0 },
		{ "networking", read_networking, 0 },
		{ "packages", check_packages, 0 },
		{ 0 },
	};
	struct allowlist *list = allowlist_new();
	json_t *network = NULL;

	if (!list)
		error_sys(err, "cannot hold the list of hosts");
	else if (fields_read(config, fields, list, err) == 0)
		network = json_built(network_settings_describe(list), err);
	allowlist_free(list);
	return network;
}

static json_t *labels_from_metadata(json_t *metadata, struct error *err)
{
	json_t *labels = NULL;

	return field_labels(metadata, &labels, err) < 0 ? NULL : json_incref(labels);
}

static const struct renaming {
	const char *theirs, *ours;
	json_t *(*convert)(json_t *value, struct error *err);
} renamings[] = {
	{ "config", "network", network_from_config },
	{ "metadata", "labels", labels_from_metadata },
};

static int rename_key(json_t *document, const struct renaming *row, struct error *err)
{
	json_t *value = json_object_get(document, row->theirs);

	if (value && !json_is_null(value)) {
		if (json_object_get(document, row->ours)) {
			error_set(err, ERROR_INVALID, "\"%s\" is given too", row->ours);
			return error_remedy(err, "keep one of the two");
		}
		value = row->convert(value, err);
		if (!value)
			return -1;
		if (json_object_set_new(document, row->ours, value) < 0)
			return error_sys(err, "cannot hold the settings");
	}
	json_object_del(document, row->theirs);
	return 0;
}

static int lift_packages(json_t *document, json_t *theirs, struct error *err)
{
	if (!theirs || json_is_null(theirs))
		return 0;

	AUTO_JSON json_t *packages = convert_packages(theirs, err);
	if (json_object_size(packages) == 0)
		return packages ? 0 : -1;
	if (json_object_get(document, "packages")) {
		error_set(err, ERROR_INVALID, "config: \"packages\" is given outside it too");
		return error_remedy(err, "keep one of the two");
	}
	if (json_object_set(document, "packages", packages) < 0)
		return error_sys(err, "cannot hold the settings");
	return 0;
}

json_t *hosted_form_convert(json_t *document, struct error *err)
{
	json_t *object = NULL;

	if (field_object(document, &object, err) < 0)
		return NULL;

	AUTO_JSON json_t *converted = json_built(json_copy(object), err);
	for (size_t i = 0; converted && i < COUNT_OF(renamings); i++)
		if (rename_key(converted, &renamings[i], err) < 0) {
			error_prefix(err, "%s", renamings[i].theirs);
			return NULL;
		}

	json_t *packages = json_object_get(json_object_get(object, "config"), "packages");
	if (!converted || lift_packages(converted, packages, err) < 0)
		return NULL;
	return take_ptr(&converted);
}
