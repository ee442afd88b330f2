/* Reading the operator's settings from a file. */
#include "runtime/manager/config.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/confine/id_range.h"
#include "runtime/manager/identifier.h"
#include "runtime/policy/settings_file.h"

#define MEMBER(name) offsetof(struct config, name)

#define LEAST_ID_RANGES 4
#define SHORTEST_RETENTION_MS 1000

static int read_tls(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "certificate", field_string, MEMBER(tls_certificate) },
		{ "key", field_string, MEMBER(tls_key) },
		{ 0 },
	};
	const struct config *config = whole;

	if (fields_read(value, fields, whole, err) < 0)
		return -1;
	if (!config->tls_certificate || !config->tls_key)
		return error_set(err, ERROR_INVALID, "expected both \"certificate\" and \"key\"");
	return 0;
}

static int read_ids(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "first", field_count, 0 },
		{ "ranges", field_count, sizeof(uint64_t) },
		{ 0 },
	};
	const uint64_t most = UINT32_MAX / ID_RANGE_SIZE;
	struct config *config = whole;
	uint64_t ids[] = { config->first_id, config->id_ranges };

	if (fields_read(value, fields, ids, err) < 0)
		return -1;
	if (ids[0] == 0 || ids[0] % ID_RANGE_SIZE)
		return error_set(err, ERROR_INVALID, "first: expected a multiple of %d, above 0",
				 ID_RANGE_SIZE);
	if (ids[1] < LEAST_ID_RANGES || ids[1] > most || ids[0] / ID_RANGE_SIZE + ids[1] > most)
		return error_set(err, ERROR_INVALID,
				 "ranges: expected %d or more, which end below id %ju",
				 LEAST_ID_RANGES, (uintmax_t)most * ID_RANGE_SIZE);
	config->first_id = ids[0];
	config->id_ranges = ids[1];
	return 0;
}

static int read_synthetic_range(json_t *value, void *whole, struct error *err)
{
	struct config *config = whole;
	struct host_pattern range;
	const char *text;

	if (field_string(value, &text, err) < 0 || host_pattern_parse(text, &range, err) < 0)
		return -1;
	if (range.kind != PATTERN_NETWORK || range.port)
		return error_set(err, ERROR_INVALID, "expected a CIDR, such as 198.18.0.0/15");
	config->synthetic_network = range.address;
	config->synthetic_prefix_length = range.prefix_length;
	return 0;
}

static int read_network(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = { { "synthetic_range", read_synthetic_range, 0 },
					       { "proxy", field_proxy, MEMBER(proxy) },
					       { "trust_store", field_string, MEMBER(trust_store) },
					       { 0 } };

	return fields_read(value, fields, whole, err);
}

static int read_secrets(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "key_file", field_string, MEMBER(secrets_key_file) }, { 0 }
	};

	return fields_read(value, fields, whole, err);
}

static int read_retention(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "age", field_duration, MEMBER(retention_ms) },
		{ "events_an_hour", field_count, MEMBER(events_an_hour) },
		{ "event_bytes_an_hour", field_size, MEMBER(event_bytes_an_hour) },
		{ 0 },
	};
	const struct config *config = whole;

	if (fields_read(value, fields, whole, err) < 0)
		return -1;
	if (config->retention_ms < SHORTEST_RETENTION_MS)
		return error_set(err, ERROR_INVALID, "age: expected 1s or more");
	return 0;
}

static int read_default_limits(json_t *value, void *member, struct error *err)
{
	struct limits checked = LIMITS_DEFAULT;

	*(json_t **)member = value;
	return field_limits(value, &checked, err);
}

static int read_defaults(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = {
		{ "limits", read_default_limits, MEMBER(default_limits) },
		{ "tenant", field_tenant_settings, MEMBER(tenant_defaults) },
		{ 0 },
	};

	return fields_read(value, fields, whole, err);
}

static int read_client_timeout(json_t *value, void *member, struct error *err)
{
	const int64_t *ms = member;

	if (field_duration(value, member, err) < 0)
		return -1;
	return *ms < 1000 || *ms > 3600000 ? error_set(err, ERROR_INVALID, "expected 1s to 1h") : 0;
}

static int read_max_connections(json_t *value, void *member, struct error *err)
{
	const uint64_t *count = member;

	if (field_count(value, member, err) < 0)
		return -1;
	return *count < 4 || *count > 1000000
		       ? error_set(err, ERROR_INVALID, "expected 4 to 1000000")
		       : 0;
}

int config_set_node_name(struct config *config, const char *name, struct error *err)
{
	if (identifier_is_node_name(name)) {
		config->node_name = name;
		return 0;
	}
	error_set(err, ERROR_INVALID, "\"%.100s\" cannot be a node's name", name);
	return error_remedy(err,
			    "use 1 to %d lower-case letters, digits and inner hyphens, such as the "
			    "first label of the host's name",
			    NODE_NAME_MAX_LENGTH);
}

static int read_node_name(json_t *value, void *whole, struct error *err)
{
	const char *name = "";

	return field_string(value, &name, err) < 0 ? -1 : config_set_node_name(whole, name, err);
}

static int read_node(json_t *value, void *whole, struct error *err)
{
	static const struct field fields[] = { { "name", read_node_name, 0 },
					       { "report", field_string, MEMBER(node_report) },
					       { 0 } };

	return fields_read(value, fields, whole, err);
}

static int read_declared(json_t *value, void *member, struct error *err)
{
	if (field_strings(value, member, err) < 0)
		return -1;
	return json_array_size(value) ? 0 : error_set(err, ERROR_INVALID, "the list is empty");
}

static const struct field keys[] = {
	{ "listen", field_string, MEMBER(listen) },
	{ "tls", read_tls, 0 },
	{ "allow_plain_tcp", field_bool, MEMBER(allow_plain_tcp) },
	{ "client_timeout", read_client_timeout, MEMBER(client_timeout_ms) },
	{ "max_connections", read_max_connections, MEMBER(max_connections) },
	{ "cgroup_parent", field_string, MEMBER(cgroup_parent) },
	{ "node", read_node, 0 },
	{ "declared", read_declared, MEMBER(declared) },
	{ "ids", read_ids, 0 },
	{ "network", read_network, 0 },
	{ "secrets", read_secrets, 0 },
	{ "registries", field_registry_settings, MEMBER(registries) },
	{ "capacity", field_capacity, MEMBER(capacity) },
	{ "retention", read_retention, 0 },
	{ "defaults", read_defaults, 0 },
	{ 0 },
};

struct reading {
	struct config config;
	char *folder;
};

/* The keys whose values are paths, which start from the file's folder. */
static const char *const paths[][2] = {
	{ "tls", "certificate" },        { "tls", "key" },
	{ "network", "trust_store" },    { "secrets", "key_file" },
	{ "registries", "authorities" },
};

static int make_absolute(json_t *list, const char *folder, struct error *err)
{
	json_t *path;
	size_t i;

	json_array_foreach(list, i, path) {
		const char *text = json_string_value(path);

		if (*text != '/' &&
		    json_array_set_new(list, i, json_sprintf("%s/%s", folder, text)) < 0)
			return error_set(err, ERROR_INVALID, "the file's folder is not UTF-8");
	}
	return 0;
}

static int validate(json_t *document, void *context, struct error *err)
{
	struct reading *reading = context;

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		json_t *section = json_object_get(document, paths[i][0]);
		json_t *path = json_object_get(section, paths[i][1]);
		const char *text;

		if (path && field_string(path, &text, err) == 0 && *text != '/' &&
		    json_object_set_new(section, paths[i][1],
					json_sprintf("%s/%s", reading->folder, text)) < 0)
			return error_set(err, ERROR_INVALID, "%s: %s: the path is not UTF-8",
					 paths[i][0], paths[i][1]);
	}
	if (fields_read(document, keys, &reading->config, err) < 0)
		return -1;
	return make_absolute(reading->config.declared, reading->folder, err);
}

int config_load(struct config *config, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct settings_file file = { .name = path, .validate = validate };
	AUTO_FREE char *bytes =
		fd < 0 ? NULL : file_slurp(fd, SETTINGS_FILE_MAX_BYTES, &file.length);
	AUTO_FREE char *copy = strdup(path);
	AUTO_FREE char *folder = bytes && copy ? realpath(dirname(copy), NULL) : NULL;

	if (!folder)
		return error_sys(err, "cannot read the config file %s", path);

	struct reading reading = { *config, folder };
	file.bytes = bytes;
	file.context = &reading;
	reading.config.document = settings_file_read(&file, err);
	if (!reading.config.document)
		return -1;
	*config = reading.config;
	return 0;
}
