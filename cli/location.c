#include "cli/location.h"

#include <ctype.h>
#include <libgen.h>
#include <string.h>

#include "runtime/base/text.h"

struct location location_parse(const char *word)
{
	struct location location = { .path = word };
	size_t length = strcspn(word, ":/");

	if (word[length] != ':' || !isalnum((unsigned char)word[0]) ||
	    length >= sizeof(location.session))
		return location;
	memcpy(location.session, word, length);
	location.path = word[length + 1] ? word + length + 1 : ".";
	return location;
}

bool location_needs_folder(const char *path)
{
	char name[PATH_MAX];

	return path[strlen(path) - 1] == '/' || !location_name(path, name);
}

const char *location_name(const char *path, char out[PATH_MAX])
{
	text_copy(out, PATH_MAX, path);

	const char *name = basename(out);
	return !strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, "/") ? NULL : name;
}
