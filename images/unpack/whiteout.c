#include "images/unpack/whiteout.h"

#include <string.h>

#include "images/unpack/erase.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define PREFIX ".wh."
#define OPAQUE ".wh..wh..opq"

bool whiteout_in_path(const char *path)
{
	return text_starts_with(path, PREFIX) || strstr(path, "/" PREFIX);
}

int whiteout_spare(struct path_set *spared, const char *parent, const char *name, struct error *err)
{
	char path[PATH_MAX];
	int is_new;

	text_copy(path, sizeof(path), parent);
	if (path_append(path, name, strlen(name)) < 0)
		return error_set(err, ERROR_INVALID, "links make its path too long");
	while ((is_new = path_set_add(spared, path, err)) > 0 && strchr(path, '/'))
		*strrchr(path, '/') = '\0';
	return is_new < 0 ? -1 : 0;
}

static int hide(const struct path_set *spared, int dir_fd, char path[PATH_MAX], const char *name);

/* `path` is that of `name`. */
static int hide_contents(const struct path_set *spared, int dir_fd, char path[PATH_MAX],
			 const char *name)
{
	AUTO_DIR DIR *dir = file_list_at(dir_fd, name);
	struct stat before;

	if (!dir)
		return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -1;
	if (fstat(dirfd(dir), &before) < 0)
		return -1;
	for (struct dirent *entry; (entry = file_next_entry(dir));)
		if (hide(spared, dirfd(dir), path, entry->d_name) < 0)
			return -1;
	if (errno)
		return -1;
	return futimens(dirfd(dir), (struct timespec[]){ before.st_mtim, before.st_mtim });
}

/* `path` is that of `dir_fd`, and is left as it was. */
static int hide(const struct path_set *spared, int dir_fd, char path[PATH_MAX], const char *name)
{
	size_t length = strlen(path);
	int result = path_append(path, name, strlen(name)) == 0 && path_set_has(spared, path)
			     ? hide_contents(spared, dir_fd, path, name)
			     : erase_at(dir_fd, name);

	path[length] = '\0';
	return result;
}

int whiteout_apply(struct tree *tree, const struct path_set *spared, const char *parent,
		   const char *marker)
{
	const char *name = marker + strlen(PREFIX);
	char path[PATH_MAX];

	if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
		errno = EINVAL;
		return -1;
	}

	int dir_fd = tree_enter_existing(tree, parent);
	if (dir_fd < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	text_copy(path, sizeof(path), tree->current_path);
	return strcmp(marker, OPAQUE) == 0 ? hide_contents(spared, dir_fd, path, ".")
					   : hide(spared, dir_fd, path, name);
}
