#include "runtime/manager/declared_files.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "runtime/base/file.h"
#include "runtime/manager/declaration.h"
#include "runtime/policy/settings_file.h"

#define MOST_FILES 1000
#define MOST_ENTRIES 50000

/* In a folder that is open to all, as engines make them, the owner tells who put a file there. */
static int check_not_planted(const char *path, struct error *err)
{
	AUTO_FREE char *copy = strdup(path);
	struct stat folder, entry;

	if (!copy || stat(dirname(copy), &folder) < 0 || lstat(path, &entry) < 0)
		return error_sys(err, "cannot read %s", path);
	if (!(folder.st_mode & S_IWOTH) || entry.st_uid == 0 || entry.st_uid == geteuid())
		return 0;
	error_set(err, ERROR_FORBIDDEN, "%s is another user's, in a folder that any user can write",
		  path);
	return error_remedy(err, "if the file is right, run chmod o-w on its folder");
}

static int add_file(json_t *survey, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_sys(err, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, ERROR_INVALID, "%s is not a regular file", path);
	if (status.st_mode & S_IWOTH) {
		error_set(err, ERROR_FORBIDDEN, "any user can write %s, and so declare a token",
			  path);
		return error_remedy(err, "run chmod o-w on it");
	}
	if (check_not_planted(path, err) < 0)
		return -1;
	if (json_array_size(survey) == MOST_FILES)
		return error_set(err, ERROR_TOO_LARGE, "there are over %d declared files",
				 MOST_FILES);

	json_t *stamp = json_sprintf("%ju %ju %jd %jd.%ld", (uintmax_t)status.st_dev,
				     (uintmax_t)status.st_ino, (intmax_t)status.st_size,
				     (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	if (json_array_append_new(survey, json_pack("[so]", path, stamp)) < 0)
		return error_set(err, ERROR_INVALID, "the name of %s is not UTF-8", path);
	return 0;
}

/* Hidden names are Kubernetes' own links, and editors' drafts. */
static int is_declaration(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return *entry->d_name != '.' && suffix &&
	       (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0 ||
		strcasecmp(suffix, ".json") == 0);
}

static int add_folder(json_t *survey, const char *folder, struct error *err)
{
	struct dirent **names;
	int count = scandir(folder, &names, is_declaration, alphasort), outcome = 0;

	if (count < 0)
		return error_sys(err, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX + NAME_MAX + 2];

		snprintf(path, sizeof(path), "%s/%s", folder, names[i]->d_name);
		if (outcome == 0)
			outcome = add_file(survey, path, err);
		free(names[i]);
	}
	free((void *)names);
	if (count > 0)
		return outcome;

	/* More likely a volume that is not mounted than a wish to revoke everything. */
	error_set(err, ERROR_INVALID, "%s has no .yaml, .yml or .json file", folder);
	return error_remedy(err, "to declare nothing, leave a file that holds {}");
}

static bool is_mounted_read_only(const char *path)
{
	struct statvfs mount;

	return statvfs(path, &mount) == 0 && mount.f_flag & ST_RDONLY;
}

/* A Kubernetes volume has the mode 1777, which no manifest can change, but is mounted read-only. */
static int add_path(json_t *survey, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return add_file(survey, path, err);
	if (!(status.st_mode & S_IWOTH) || is_mounted_read_only(path))
		return add_folder(survey, path, err);
	error_set(err, ERROR_FORBIDDEN, "any user can add a file to %s, and so declare a token",
		  path);
	return error_remedy(err, "run chmod o-w on it, or list its files one by one");
}

json_t *declared_files_survey(const json_t *paths, struct error *err)
{
	AUTO_JSON json_t *survey = json_built(json_array(), err);
	const json_t *path;
	size_t i;

	json_array_foreach(paths, i, path)
		if (!survey || add_path(survey, json_string_value(path), err) < 0)
			return NULL;
	return take_ptr(&survey);
}

static int read_file(json_t *entries, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t length;
	AUTO_FREE char *bytes = fd < 0 ? NULL : file_slurp(fd, SETTINGS_FILE_MAX_BYTES, &length);

	if (!bytes)
		return error_sys(err, "cannot read %s", path);

	AUTO_JSON json_t *more = declaration_read(path, bytes, length, err);
	explicit_bzero(bytes, length);
	if (!more)
		return -1;
	if (json_array_extend(entries, more) < 0)
		return error_sys(err, "cannot hold %s", path);
	if (json_array_size(entries) > MOST_ENTRIES)
		return error_set(err, ERROR_TOO_LARGE, "the declared files hold over %d entries",
				 MOST_ENTRIES);
	return 0;
}

json_t *declared_files_read(const json_t *survey, struct error *err)
{
	CLEANUP(declaration_release) json_t *entries = json_built(json_array(), err);
	const json_t *file;
	size_t i;

	json_array_foreach(survey, i, file)
		if (!entries ||
		    read_file(entries, json_string_value(json_array_get(file, 0)), err) < 0)
			return NULL;
	return take_ptr(&entries);
}
