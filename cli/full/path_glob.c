#include "cli/full/path_glob.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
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

static int cannot_search(const char *folder, struct error *err)
{
	return error_sys(err, "cannot look for what to hide or protect in %.300s/", folder);
}

/* A link counts even if it leads nowhere, since a write through it would make its target. */
static int append_if_there(const char *path, json_t *paths, struct error *err)
{
	if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return path_glob_append(paths, path, err);
	return file_is_unreachable(errno) ? 0 : cannot_search(path, err);
}

/* Returns whether it does. `?` and `[...]` stand for a byte or for a character of UTF-8. */
static int name_matches(const char *part, const char *name, struct error *err)
{
	static locale_t utf8;
	const char *rest = name;

	if (fnmatch(part, name, 0) == 0)
		return 1;
	while (*rest && isascii(*rest))
		rest++;
	if (!*rest || !strpbrk(part, "?["))
		return 0;
	if (!utf8 && !(utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL))) {
		error_sys(err, "cannot match \"%.100s\" without the locale C.UTF-8", part);
		return error_remedy(err, "install that locale, or write * for ? and [...]");
	}

	locale_t before = uselocale(utf8);
	bool matches = fnmatch(part, name, 0) == 0;
	uselocale(before);
	return matches;
}

/* NOLINTBEGIN(misc-no-recursion): each step lengthens a path, or uses up part of the pattern */

/* Within a name, `**` is one star, or two with any number of folders between them. */
static int expand_inner_stars(const char *folder, const char *pattern, json_t *paths,
			      struct error *err)
{
	static const char *const meanings[] = { "*", "*/**/*" };
	const char *stars = strstr(pattern, "**");
	char plain[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(meanings); i++) {
		if (snprintf(plain, sizeof(plain), "%.*s%s%s", (int)(stars - pattern), pattern,
			     meanings[i], stars + strspn(stars, "*")) >= (int)sizeof(plain))
			return error_set(err, ERROR_INVALID, "\"%.100s\" is too long", pattern);
		if (path_glob_expand(folder, plain, paths, err) < 0)
			return -1;
	}
	return 0;
}

int path_glob_expand(const char *folder, const char *pattern, json_t *paths, struct error *err)
{
	char part[PATH_MAX], path[PATH_MAX];

	pattern += strspn(pattern, "/");
	if (!*pattern)
		return append_if_there(folder, paths, err);
	if (shut_folder_refuse(folder, err) < 0)
		return -1;

	const char *rest = strchrnul(pattern, '/');
	snprintf(part, sizeof(part), "%.*s", (int)(rest - pattern), pattern);
	if (!path_glob_is_pattern(part))
		return join(path, folder, part, err) < 0 ? -1
							 : path_glob_expand(path, rest, paths, err);

	bool any_depth = strcmp(part, "**") == 0;
	if (!any_depth && strstr(part, "**"))
		return expand_inner_stars(folder, pattern, paths, err);
	if (any_depth && path_glob_expand(folder, rest, paths, err) < 0)
		return -1;

	AUTO_DIR DIR *dir = opendir(*folder ? folder : "/");
	if (!dir)
		return file_is_unreachable(errno) ? 0 : cannot_search(folder, err);
	for (struct dirent *entry; (entry = file_next_entry(dir));) {
		if (join(path, folder, entry->d_name, err) < 0)
			return -1;

		int goes_on =
			any_depth ? is_real_folder(path) : name_matches(part, entry->d_name, err);
		if (goes_on < 0 ||
		    (goes_on && path_glob_expand(path, any_depth ? pattern : rest, paths, err) < 0))
			return -1;
	}
	return errno ? cannot_search(folder, err) : 0;
}
/* NOLINTEND(misc-no-recursion) */
