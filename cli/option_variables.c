/* -e and --env-file. */
#include "cli/option_readers.h"

#include <string.h>

#include "cli/env_file.h"

/* No message here quotes the variable's value, which may be a secret. */
static int set_variable(struct invocation *call, json_t *variables, const char *name,
			const char *value, struct error *err)
{
	if (!value)
		value = getenv(name);
	if (!value) {
		json_array_append_new(
			call->warnings,
			json_sprintf("%s is not set here, so it is not passed on", name));
		return 0;
	}
	if (json_object_set_new(variables, name, json_string(value)) < 0)
		return error_set(err, ERROR_INVALID, "%s or its value is not UTF-8", name);
	return 0;
}

int option_variable(struct invocation *call, const struct option_spec *option, const char *value,
		    struct error *err)
{
	const char *equals = strchr(value, '=');
	AUTO_FREE char *name = strndup(value, strcspn(value, "="));

	if (!name || !*name)
		return error_set(err, ERROR_INVALID, "the variable has no name");
	return set_variable(call, call->env, name, equals ? equals + 1 : NULL, err);
}

int option_read_env_file(struct invocation *call, const char *path, json_t *variables,
			 struct error *err)
{
	AUTO_JSON json_t *found = env_file_read(path, err);
	const char *name;
	json_t *setting;

	if (!found)
		return -1;
	if (json_object_size(found) == 0)
		json_array_append_new(call->warnings, json_sprintf("%s sets no variables", path));
	json_object_foreach(found, name, setting)
		if (set_variable(call, variables, name, json_string_value(setting), err) < 0)
			return -1;
	return 0;
}
