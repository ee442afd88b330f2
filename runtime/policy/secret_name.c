#include "runtime/policy/secret_name.h"

#include <ctype.h>
#include <string.h>

int secret_name_check(const char *name, struct error *err)
{
	size_t length = 0;

	while (isalnum((unsigned char)name[length]) || name[length] == '_')
		length++;
	if (length > 0 && length < SECRET_NAME_SIZE && !name[length] &&
	    !isdigit((unsigned char)name[0]))
		return 0;
	error_set(err, ERROR_INVALID,
		  "a secret's name is 1 to %d letters, digits and _, with no digit first",
		  SECRET_NAME_SIZE - 1);
	return error_remedy(err,
			    "give the name alone, such as GITHUB_TOKEN; `sessionctl secret set` "
			    "takes the value on standard input");
}

bool secret_names_hold(const json_t *names, const char *name)
{
	json_t *item;
	size_t i;

	json_array_foreach(names, i, item)
		if (strcmp(json_string_value(item), name) == 0)
			return true;
	return false;
}

static int insert(json_t *names, json_t *name, struct error *err)
{
	const char *text = json_string_value(name);
	size_t at = 0;

	if (secret_names_hold(names, text))
		return 0;
	if (json_array_size(names) == SECRETS_MAX_IN_SESSION)
		return error_set(err, ERROR_INVALID, "a session can have %d secrets",
				 SECRETS_MAX_IN_SESSION);
	while (at < json_array_size(names) &&
	       strcmp(json_string_value(json_array_get(names, at)), text) < 0)
		at++;
	if (json_array_insert(names, at, name) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	return 0;
}

int field_secret_names(json_t *value, void *member, struct error *err)
{
	json_t **names = member, *written, *name;
	size_t i;

	if (field_strings(value, &written, err) < 0)
		return -1;
	*names = json_array();
	json_array_foreach(written, i, name)
		if (secret_name_check(json_string_value(name), err) < 0 ||
		    insert(*names, name, err) < 0)
			return -1;
	return 0;
}
