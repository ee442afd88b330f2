#include "runtime/policy/packages.h"

#include <ctype.h>
#include <string.h>

#include "runtime/policy/preset.h"

#define MOST_WORDS 8

/* Each list ends with NULL. Caches go to /tmp, which a build drops. */
static const struct installer {
	const char *name; /* of the key, and of the preset */
	const char *before[MOST_WORDS], *install[MOST_WORDS], *after[MOST_WORDS];
	const char *variables[MOST_WORDS]; /* names and values */

	/* If set, each package has a command of its own, and this version unless it names one. */
	const char *default_version;
} installers[] = {
	{ "apt", .before = { "apt-get", "update" },
	  .install = { "apt-get", "install", "-y", "--no-install-recommends" },
	  .after = { "apt-get", "clean" }, .variables = { "DEBIAN_FRONTEND", "noninteractive" } },
	{ "pip", .install = { "python3", "-m", "pip", "install", "--no-cache-dir" },
	  .variables = { "PIP_BREAK_SYSTEM_PACKAGES", "1", "PIP_DISABLE_PIP_VERSION_CHECK", "1" } },
	{ "npm", .install = { "npm", "install", "--global" },
	  .variables = { "NPM_CONFIG_CACHE", "/tmp/npm-cache" } },
	{ "cargo", .install = { "cargo", "install", "--root", "/usr/local" } },
	{ "gem", .install = { "gem", "install", "--no-document" } },
	{ "go", .install = { "go", "install" },
	  .variables = { "GOBIN", "/usr/local/bin", "GOCACHE", "/tmp/go-cache", "GOMODCACHE",
			 "/tmp/go-modules" },
	  .default_version = "@latest" },
};

/* What a version may look like is its manager's business. But no name may pass for an option. */
static int check_name(const char *name, struct error *err)
{
	if (strlen(name) > PACKAGE_MAX_BYTES)
		return error_set(err, ERROR_INVALID, "a name has at most %d bytes",
				 PACKAGE_MAX_BYTES);
	if (!isalnum((unsigned char)*name) && *name != '@') {
		error_set(err, ERROR_INVALID, "\"%s\" is not a package's name", name);
		return error_remedy(err, "start it with a letter, a digit or @; for options and "
					 "paths, write a command under \"setup\"");
	}
	for (const char *at = name; *at; at++)
		if ((unsigned char)*at < ' ' || (unsigned char)*at > '~')
			return error_set(err, ERROR_INVALID, "\"%s\" is not printable ASCII", name);
	return 0;
}

static int check_names(json_t *value, void *unused, struct error *err)
{
	json_t *names = NULL, *name;
	size_t i;

	if (field_strings(value, &names, err) < 0)
		return -1;
	if (json_array_size(names) > PACKAGES_MAX)
		return error_set(err, ERROR_INVALID, "%zu names, and the most is %d",
				 json_array_size(names), PACKAGES_MAX);
	json_array_foreach(names, i, name)
		if (check_name(json_string_value(name), err) < 0)
			return error_prefix(err, "item %zu", i + 1);
	return 0;
}

int field_packages(json_t *value, void *member, struct error *err)
{
	struct field fields[COUNT_OF(installers) + 1] = { 0 };

	for (size_t i = 0; i < COUNT_OF(installers); i++)
		fields[i] = (struct field){ installers[i].name, check_names, 0 };
	if (fields_read(value, fields, member, err) < 0)
		return -1;
	*(json_t **)member = value;
	return 0;
}

static json_t *names_for(const json_t *packages, const struct installer *installer)
{
	json_t *names = json_object_get(packages, installer->name);

	return json_array_size(names) > 0 ? names : NULL;
}

json_t *packages_describe(const json_t *packages)
{
	AUTO_JSON json_t *lists = json_object();

	for (size_t i = 0; i < COUNT_OF(installers); i++) {
		json_t *names = names_for(packages, &installers[i]);

		if (names && json_object_set(lists, installers[i].name, names) < 0)
			return NULL;
	}
	return take_ptr(&lists);
}

static int add_step(json_t *steps, const struct installer *installer, const char *const *words,
		    json_t *names)
{
	AUTO_JSON json_t *argv = json_array();
	AUTO_JSON json_t *env = json_object();
	int failed = 0;

	if (!*words)
		return 0;
	for (; *words; words++)
		failed |= json_array_append_new(argv, json_string(*words));
	for (const char *const *pair = installer->variables; *pair; pair += 2)
		failed |= json_object_set_new(env, pair[0], json_string(pair[1]));
	if (failed || (names && json_array_extend(argv, names) < 0))
		return -1;
	return json_array_append_new(steps, json_pack("{sO sO}", "argv", argv, "env", env));
}

static int add_installs(json_t *steps, const struct installer *installer, json_t *names)
{
	if (!installer->default_version)
		return add_step(steps, installer, installer->install, names);
	for (size_t i = 0; i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		AUTO_JSON json_t *one = json_pack(
			"[s+]", name, strchr(name, '@') ? "" : installer->default_version);

		if (!one || add_step(steps, installer, installer->install, one) < 0)
			return -1;
	}
	return 0;
}

int packages_add_steps(const json_t *packages, json_t *steps, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(installers); i++) {
		const struct installer *installer = &installers[i];
		json_t *names = names_for(packages, installer);

		if (names && (add_step(steps, installer, installer->before, NULL) < 0 ||
			      add_installs(steps, installer, names) < 0 ||
			      add_step(steps, installer, installer->after, NULL) < 0))
			return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	}
	return 0;
}

int packages_allow_mirrors(const json_t *packages, struct allowlist *list, struct error *err)
{
	char preset[32];

	for (size_t i = 0; i < COUNT_OF(installers); i++) {
		snprintf(preset, sizeof(preset), "preset:%s", installers[i].name);
		if (names_for(packages, &installers[i]) &&
		    preset_add(list, LIST_ALLOW, preset, err) < 0)
			return -1;
	}
	return 0;
}
