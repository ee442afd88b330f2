#include "cli/full/path_glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/shut_folder.h"
#include "runtime/policy/host_view.h"

bool path_glob_is_pattern(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

int path_glob_append(json_t *paths, const char *path, struct error *err)
{
	if (json_array_size(paths) >= HOST_VIEW_MAX_PATHS) {
		error_set(err, ERROR_LIMIT, "more than %d paths", HOST_VIEW_MAX_PATHS);
		return error_remedy(err, "name the folders that hold them");
	}
	if (json_array_append_new(paths, json_string(path)) < 0)
		return error_set(err, ERROR_INVALID, "%.300s is not UTF-8", path);
	return 0;
}

static bool is_real_folder(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int join(char out[PATH_MAX], const char *folder, const char *name, struct error *err)
{
	if (snprintf(out, PATH_MAX, "%s/%s", folder, name) < PATH_MAX)
		return 0;
	return error_set(err, ERROR_INVALID, "a path in %.300s is too long", folder);
}

// NOLINTNEXTLINE(misc-no-recursion): each step lengthens a path or shortens the pattern
int path_glob_expand(const char *folder, const char *pattern, json_t *paths, struct error *err)
{
	char part[PATH_MAX], path[PATH_MAX];

	pattern += strspn(pattern, "/");
	if (!*pattern)
		return access(folder, F_OK) == 0 ? path_glob_append(paths, folder, err) : 0;
	if (shut_folder_refuse(folder, err) < 0)
		return -1;

	const char *rest = strchrnul(pattern, '/');
	snprintf(part, sizeof(part), "%.*s", (int)(rest - pattern), pattern);
	if (!path_glob_is_pattern(part))
		return join(path, folder, part, err) < 0 ? -1
							 : path_glob_expand(path, rest, paths, err);

	bool any_depth = strcmp(part, "**") == 0;
	if (any_depth && path_glob_expand(folder, rest, paths, err) < 0)
		return -1;

	AUTO_DIR DIR *dir = opendir(*folder ? folder : "/");
	if (!dir && (errno == EACCES || errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return 0;
	for (struct dirent *entry; dir && (entry = file_next_entry(dir));) {
		if (join(path, folder, entry->d_name, err) < 0)
			return -1;
		if ((any_depth ? is_real_folder(path) : fnmatch(part, entry->d_name, 0) == 0) &&
		    path_glob_expand(path, any_depth ? pattern : rest, paths, err) < 0)
			return -1;
	}
	return errno ? error_sys(err, "cannot search %.300s/ for %.100s", folder, pattern) : 0;
}
