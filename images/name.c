#include "images/name.h"

#include <ctype.h>
#include <string.h>

#include "images/digest.h"
#include "runtime/base/text.h"

int image_name_check(const char *name, struct error *err)
{
	bool valid = isalnum((unsigned char)*name) && strlen(name) <= IMAGE_NAME_MAX_LENGTH;

	for (const char *c = name; *c; c++)
		valid &= isalnum((unsigned char)*c) || strchr("._/:@-", *c);
	if (valid && !text_starts_with(name, IMAGE_SOURCE_PREFIX) &&
	    !text_starts_with(name, DIGEST_PREFIX))
		return 0;
	error_set(err, ERROR_INVALID, "\"%s\" cannot be an image's name", name);
	return error_remedy(err,
			    "use up to %d letters, digits and ._/:@- that start with a letter or "
			    "digit, and not with \"" DIGEST_PREFIX "\" or \"" IMAGE_SOURCE_PREFIX
			    "\"",
			    IMAGE_NAME_MAX_LENGTH);
}

const char *image_name_shorten(const char *name)
{
	static const char *const defaults[] = { "docker.io/library/", "docker.io/",
						"index.docker.io/library/", "index.docker.io/" };

	for (size_t i = 0; i < COUNT_OF(defaults); i++)
		if (text_starts_with(name, defaults[i]))
			return name + strlen(defaults[i]);
	return name;
}

const char *image_name_tag(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon && !strchr(colon, '/') ? colon + 1 : NULL;
}
