/*
 * The walk goes by the document's keys, not by the specification's, so a key that we have never
 * heard of gets its warning too.
 */
#include "runtime/policy/bundle.h"

#include <string.h>

#include "runtime/base/fields.h"
#include "runtime/base/text.h"
#include "runtime/policy/named_values.h"

#define LARGEST_ID 65535
#define DEFAULT_PERIOD_US 100000
#define SHOWN_BYTES 120

/* Borrowed from the document. */
struct settings {
	const char *root, *cwd;
	bool read_only, terminal;
	json_t *args, *env;
	int64_t uid, gid; /* -1 if absent */
	int64_t rows, columns, memory, quota, period, pids;
};

static int read_root(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	for (const char *step = json_string_value(value); *step; step += *step == '/') {
		size_t length = strcspn(step, "/");

		if (length == 2 && text_starts_with(step, "..")) {
			error_set(err, ERROR_INVALID, "it has a \"..\"");
			return error_remedy(err, "put the root inside the bundle's folder");
		}
		step += length;
	}
	return 0;
}

static int read_short(json_t *value, void *member, struct error *err)
{
	json_int_t number = json_integer_value(value);

	if (!json_is_integer(value) || number < 0 || number > LARGEST_ID)
		return error_set(err, ERROR_INVALID, "expected a whole number from 0 to %d",
				 LARGEST_ID);
	*(int64_t *)member = number;
	return 0;
}

static int read_limit(json_t *value, void *member, struct error *err)
{
	if (!json_is_integer(value) || json_integer_value(value) < -1)
		return error_set(err, ERROR_INVALID, "expected a whole number, -1 or more");
	*(int64_t *)member = json_integer_value(value);
	return 0;
}

#define AT(member) offsetof(struct settings, member)

/* By path. */
static const struct field honoured[] = {
	{ "root.path", read_root, AT(root) },
	{ "root.readonly", field_bool, AT(read_only) },
	{ "process.args", field_strings, AT(args) },
	{ "process.env", field_strings, AT(env) },
	{ "process.cwd", field_string, AT(cwd) },
	{ "process.user.uid", read_short, AT(uid) },
	{ "process.user.gid", read_short, AT(gid) },
	{ "process.terminal", field_bool, AT(terminal) },
	{ "process.consoleSize.height", read_short, AT(rows) },
	{ "process.consoleSize.width", read_short, AT(columns) },
	{ "linux.resources.memory.limit", read_limit, AT(memory) },
	{ "linux.resources.cpu.quota", read_limit, AT(quota) },
	{ "linux.resources.cpu.period", read_limit, AT(period) },
	{ "linux.resources.pids.limit", read_limit, AT(pids) },
};

/* Every session has these. */
static const struct {
	const char *destination, *type;
} usual_mounts[] = {
	{ "/proc", "proc" },
	{ "/dev", "tmpfs" },
	{ "/dev/pts", "devpts" },
	{ "/dev/shm", "tmpfs" },
};

struct reading {
	struct settings settings;
	json_t *warnings;
	size_t warning_count;
};

static void warn(struct reading *reading, const char *before, const char *name)
{
	char shown[SHOWN_BYTES];

	if (++reading->warning_count > BUNDLE_MAX_WARNINGS)
		return;
	text_escape(shown, sizeof(shown), name, strlen(name));
	json_array_append_new(reading->warnings,
			      json_sprintf("%s%s is not honoured", before, shown));
}

static void warn_of_mounts(struct reading *reading, const json_t *mounts)
{
	json_t *mount;
	size_t i;

	json_array_foreach(mounts, i, mount) {
		const char *destination =
			json_text(mount, "destination", "one with no destination");
		bool is_usual = false;

		for (size_t k = 0; k < COUNT_OF(usual_mounts); k++)
			is_usual |= strcmp(destination, usual_mounts[k].destination) == 0 &&
				    strcmp(json_text(mount, "type", ""), usual_mounts[k].type) == 0;
		if (!is_usual)
			warn(reading, "mounts: ", destination);
	}
}

static bool asks_nothing(const char *path, const json_t *value)
{
	return (json_is_object(value) && json_object_size(value) == 0) ||
	       (json_is_array(value) && json_array_size(value) == 0) ||
	       (json_is_string(value) && json_string_length(value) == 0) ||
	       strcmp(path, "ociVersion") == 0 || strcmp(path, "annotations") == 0 ||
	       (strcmp(path, "process.noNewPrivileges") == 0 && json_is_true(value));
}

static int read_object(struct reading *reading, const char *prefix, json_t *object,
		       struct error *err);

static int read_key(struct reading *reading, const char *prefix, const char *key, json_t *value,
		    struct error *err)
{
	char path[2 * SHOWN_BYTES];

	snprintf(path, sizeof(path), "%s%.*s", prefix, SHOWN_BYTES, key);

	/* A key with a dot of its own must not pass for a path. */
	size_t length = strlen(path);
	for (size_t i = 0; !strchr(key, '.') && i < COUNT_OF(honoured); i++) {
		const struct field *field = &honoured[i];

		if (strcmp(field->key, path) == 0)
			return field->read(value, (char *)&reading->settings + field->offset, err) <
					       0
				       ? error_prefix(err, "%s", path)
				       : 0;
		if (!text_starts_with(field->key, path) || field->key[length] != '.')
			continue;
		if (!json_is_object(value))
			return error_set(err, ERROR_INVALID, "%s: expected an object", path);
		text_copy(path + length, sizeof(path) - length, ".");
		return read_object(reading, path, value, err);
	}
	if (strcmp(path, "mounts") == 0 && json_is_array(value))
		warn_of_mounts(reading, value);
	else if (!asks_nothing(path, value))
		warn(reading, "", path);
	return 0;
}

static int read_object(struct reading *reading, const char *prefix, json_t *object,
		       struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value)
		if (!json_is_null(value) && read_key(reading, prefix, key, value, err) < 0)
			return -1;
	return 0;
}

static json_t *describe_variables(const json_t *list, struct error *err)
{
	AUTO_JSON json_t *variables = json_object();
	json_t *item, *checked;
	size_t i;

	json_array_foreach(list, i, item) {
		const char *text = json_string_value(item), *equals = strchr(text, '=');

		if (!equals) {
			error_set(err, ERROR_INVALID, "item %zu is not NAME=VALUE", i + 1);
			return NULL;
		}
		if (json_object_setn_new(variables, text, equals - text, json_string(equals + 1)) <
		    0)
			return json_built(NULL, err);
	}
	return field_variables(variables, &checked, err) < 0 ? NULL : take_ptr(&variables);
}

static json_t *if_positive(int64_t number)
{
	return number > 0 ? json_integer(number) : NULL;
}

static json_t *describe_session(const struct settings *settings, struct error *err)
{
	json_t *variables = describe_variables(settings->env, err);
	double period = settings->period > 0 ? (double)settings->period : DEFAULT_PERIOD_US;

	if (!variables) {
		error_prefix(err, "process.env");
		return NULL;
	}

	json_t *cpus = settings->quota > 0 ? json_real((double)settings->quota / period) : NULL;
	return json_built(json_pack("{ss so s{so* so* so*}}", "rootfs",
				    settings->read_only ? "read-only" : "ephemeral", "env",
				    variables, "limits", "memory", if_positive(settings->memory),
				    "cpus", cpus, "pids", if_positive(settings->pids)),
			  err);
}

static json_t *describe_terminal(const struct settings *settings)
{
	if (!settings->terminal)
		return NULL;
	if (settings->rows <= 0 && settings->columns <= 0)
		return json_true();
	return json_pack("{so* so*}", "rows", if_positive(settings->rows), "columns",
			 if_positive(settings->columns));
}

/* To a runtime, an id that is left out is 0, whatever the image's accounts say. */
static json_t *describe_user(int64_t uid, int64_t gid)
{
	if (uid < 0 && gid < 0)
		return NULL;
	return json_sprintf("%d:%d", uid < 0 ? 0 : (int)uid, gid < 0 ? 0 : (int)gid);
}

static json_t *describe_exec(const struct settings *settings, struct error *err)
{
	return json_built(json_pack("{sO* ss* so* so*}", "argv",
				    json_array_size(settings->args) ? settings->args : NULL, "cwd",
				    settings->cwd && *settings->cwd ? settings->cwd : NULL, "user",
				    describe_user(settings->uid, settings->gid), "terminal",
				    describe_terminal(settings)),
			  err);
}

static int convert(json_t *document, struct bundle *bundle, struct error *err)
{
	struct reading reading = { .settings = { .uid = -1, .gid = -1 }, .warnings = json_array() };

	bundle->warnings = json_built(reading.warnings, err);
	if (!bundle->warnings || read_object(&reading, "", document, err) < 0)
		return -1;
	if (!reading.settings.root || !*reading.settings.root) {
		error_set(err, ERROR_INVALID, "root.path is missing");
		return error_remedy(err, "set it to the root's folder, such as \"rootfs\"");
	}
	if (reading.warning_count > BUNDLE_MAX_WARNINGS)
		json_array_append_new(bundle->warnings,
				      json_sprintf("%zu more are not honoured",
						   reading.warning_count - BUNDLE_MAX_WARNINGS));
	bundle->root = strdup(reading.settings.root);
	if (!bundle->root)
		return error_sys(err, "cannot read it");
	bundle->session = describe_session(&reading.settings, err);
	bundle->exec = bundle->session ? describe_exec(&reading.settings, err) : NULL;
	return bundle->exec ? 0 : -1;
}

int bundle_parse(const char *text, size_t length, struct bundle *bundle, struct error *err)
{
	*bundle = (struct bundle){ 0 };
	if (length > BUNDLE_MAX_BYTES)
		return error_set(err, ERROR_TOO_LARGE, "it is over the limit of 1 MiB");

	AUTO_JSON json_t *document = json_parse_object(text, length, err);
	return document ? convert(document, bundle, err) : -1;
}

void bundle_clear(struct bundle *bundle)
{
	free(bundle->root);
	json_decref(bundle->session);
	json_decref(bundle->exec);
	json_decref(bundle->warnings);
	*bundle = (struct bundle){ 0 };
}
