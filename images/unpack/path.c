#include "images/unpack/path.h"

#include <search.h>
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

int path_append(char path[PATH_MAX], const char *name, size_t length)
{
	size_t used = strlen(path);

	if (used + 1 + length >= PATH_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}
	if (used)
		path[used++] = '/';
	*(char *)mempcpy(path + used, name, length) = '\0';
	return 0;
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

int path_set_add(struct path_set *set, const char *path, struct error *err)
{
	AUTO_FREE char *copy = strdup(path);
	char **node = copy ? tsearch(copy, &set->tree, compare_paths) : NULL;

	if (!node)
		return error_set(err, ERROR_TOO_LARGE,
				 "there are too many paths to keep in memory");
	return *node == copy && take_ptr(&copy);
}

bool path_set_has(const struct path_set *set, const char *path)
{
	return tfind(path, &set->tree, compare_paths);
}

void path_set_clear(struct path_set *set)
{
	tdestroy(take_ptr(&set->tree), free);
}
