#include "images/unpack/path.h"

#include <string.h>

#include "images/unpack/limits.h"

int path_clean(char out[PATH_MAX], const char *name, struct error *err)
{
	size_t used = 0;
	unsigned depth = 0;

	for (size_t length; *(name += strspn(name, "/")); name += length) {
		length = strcspn(name, "/");
		if (length == 1 && name[0] == '.')
			continue;
		if (length == 2 && name[0] == '.' && name[1] == '.') {
			error_set(err, ERROR_INVALID, "a path in an image may not contain \"..\"");
			return error_remedy(err, "make the archive with `tar -C ROOT .`");
		}
		if (++depth > UNPACK_MAX_DEPTH)
			return error_set(err, ERROR_TOO_LARGE,
					 "the path is deeper than the limit of %u levels",
					 UNPACK_MAX_DEPTH);
		if (length > NAME_MAX || used + 1 + length >= PATH_MAX)
			return error_set(err, ERROR_TOO_LARGE,
					 "the limit is %d bytes for a path and %d for a name in it",
					 PATH_MAX - 1, NAME_MAX);
		if (used)
			out[used++] = '/';
		memcpy(out + used, name, length);
		used += length;
	}
	out[used] = '\0';
	return 0;
}

const char *path_split(const char *path, char parent[PATH_MAX])
{
	const char *slash = strrchr(path, '/');
	size_t length = slash ? slash - path : 0;

	memcpy(parent, path, length);
	parent[length] = '\0';
	return slash ? slash + 1 : path;
}
