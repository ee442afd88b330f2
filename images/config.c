#include "images/config.h"

#include <stdbool.h>
#include <string.h>

static const struct member {
	const char *key, *oci_key;
	bool is_list;
} members[] = {
	{ "env", "Env", true },
	{ "user", "User", false },
	{ "working_dir", "WorkingDir", false },
	{ "entrypoint", "Entrypoint", true },
	{ "cmd", "Cmd", true },
};

static bool is_text(const json_t *value)
{
	return json_is_string(value) &&
	       strlen(json_string_value(value)) == json_string_length(value);
}

static bool is_texts(const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		if (!is_text(json_array_get(list, i)))
			return false;
	return json_is_array(list);
}

static bool is_variable(const char *text)
{
	return *text != '=' && strchr(text, '=');
}

int image_config_check(const json_t *config, struct error *err)
{
	const json_t *env = json_object_get(config, "env");

	for (const struct member *m = members; m < members + COUNT_OF(members); m++)
		if (!(m->is_list ? is_texts : is_text)(json_object_get(config, m->key)))
			return error_set(err, ERROR_INVALID, "the image's %s is not %s with no NUL",
					 m->oci_key, m->is_list ? "a list of strings" : "a string");
	if (json_object_size(config) != COUNT_OF(members))
		return error_set(err, ERROR_INVALID, "the image's config has an unknown member");
	for (size_t i = 0; i < json_array_size(env); i++)
		if (!is_variable(json_string_value(json_array_get(env, i))))
			return error_set(err, ERROR_INVALID,
					 "the image's Env is not all NAME=VALUE");
	if (!strchr("/", *json_text(config, "working_dir", "")))
		return error_set(err, ERROR_INVALID, "the image's WorkingDir is not absolute");
	if (json_dumpb(config, NULL, 0, JSON_COMPACT) > IMAGE_CONFIG_MAX_BYTES)
		return error_set(err, ERROR_INVALID,
				 "the image's Env and commands are over the limit of %zu KiB",
				 IMAGE_CONFIG_MAX_BYTES / 1024);
	return 0;
}

static json_t *read_member(const struct member *member, const json_t *oci)
{
	json_t *value = json_object_get(oci, member->oci_key);

	if (!value || json_is_null(value))
		return member->is_list ? json_array() : json_string("");

	/* Docker takes a lone string for a list of one. */
	return member->is_list && json_is_string(value) ? json_pack("[O]", value)
							: json_incref(value);
}

/* A name with no value, in Env, means that the variable is not set. */
static json_t *variables_of(const json_t *env)
{
	json_t *variables = json_array(), *item;
	size_t i;

	json_array_foreach(env, i, item)
		if (is_variable(json_string_value(item)))
			json_array_append(variables, item);
	return variables;
}

json_t *image_config_from_oci(const json_t *oci, struct error *err)
{
	AUTO_JSON json_t *config = json_object();

	for (const struct member *m = members; m < members + COUNT_OF(members); m++)
		json_object_set_new(config, m->key, read_member(m, oci));

	const json_t *env = json_object_get(config, "env");
	const char *folder = json_text(config, "working_dir", "");

	if (is_texts(env))
		json_object_set_new(config, "env", variables_of(env));
	if (*folder && *folder != '/')
		json_object_set_new(config, "working_dir", json_sprintf("/%s", folder));
	return image_config_check(config, err) < 0 ? NULL : take_ptr(&config);
}

json_t *image_config_to_oci(const json_t *config)
{
	json_t *oci = json_object();

	for (const struct member *m = members; m < members + COUNT_OF(members); m++) {
		json_t *value = json_object_get(config, m->key);

		if (json_array_size(value) || json_string_length(value))
			json_object_set(oci, m->oci_key, value);
	}
	return oci;
}
