#include "cli/full/wrap_settings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/full/path_glob.h"
#include "runtime/base/file.h"
#include "runtime/policy/settings_file.h"
#include "runtime/policy/srt_settings.h"

#define DEFAULT_FILE "~/.srt-settings.json"

struct places {
	const char *home, *cwd;
};

enum patterns {
	PATTERNS_REFUSED,
	PATTERNS_EXPANDED,
};

static const struct {
	const char *key, *written;
	enum patterns patterns;
} lists[] = {
	{ "hide", "denyRead", PATTERNS_EXPANDED },
	{ "show", "allowRead", PATTERNS_EXPANDED },
	{ "write", "allowWrite", PATTERNS_REFUSED },
	{ "protect", "denyWrite", PATTERNS_EXPANDED },
};

/* Returns the folder that `*text` starts from, and leaves the rest in it. */
static const char *take_start(const struct places *places, const char **text)
{
	if ((*text)[0] == '~' && ((*text)[1] == '/' || !(*text)[1])) {
		++*text;
		return places->home;
	}
	return **text == '/' ? "" : places->cwd;
}

static int make_absolute(char out[PATH_MAX], const struct places *places, const char *text,
			 struct error *err)
{
	const char *start = take_start(places, &text);

	if (snprintf(out, PATH_MAX, "%s%s%s", start, *text == '/' ? "" : "/", text) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "%.200s is too long", text);
	return 0;
}

static int expand(const struct places *places, const char *written, enum patterns patterns,
		  json_t *paths, struct error *err)
{
	AUTO_FREE char *text = strdup(written);
	size_t length = strlen(written);
	char path[PATH_MAX];

	if (!text)
		return error_sys(err, "cannot hold the path");
	if (length >= 3 && strcmp(text + length - 3, "/**") == 0)
		text[length - 2] = '\0';
	if (make_absolute(path, places, text, err) < 0)
		return -1;

	/* A name such as [id] means itself too. */
	bool is_literal = !path_glob_is_pattern(text) || !file_is_absent(path);
	if (is_literal && path_glob_append(paths, path, err) < 0)
		return -1;
	if (patterns == PATTERNS_EXPANDED && path_glob_is_pattern(text)) {
		const char *rest = text, *start = take_start(places, &rest);

		return path_glob_expand(start, rest, paths, err);
	}
	if (is_literal)
		return 0;
	error_set(err, ERROR_INVALID, "\"%.200s\" is a pattern", written);
	return error_remedy(err, "name each folder or file");
}

static int expand_lists(json_t *view, const struct places *places, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		AUTO_JSON json_t *paths = json_array();
		json_t *item;
		size_t at;

		json_array_foreach(json_object_get(view, lists[i].key), at, item)
			if (expand(places, json_string_value(item), lists[i].patterns, paths, err) <
			    0)
				return error_prefix(err, "filesystem: %s: item %zu",
						    lists[i].written, at + 1);
		if (json_object_set(view, lists[i].key, paths) < 0)
			return error_sys(err, "cannot hold the paths");
	}
	return 0;
}

static json_t *read_file(const char *path, bool may_be_missing, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	size_t length = 0;
	AUTO_FREE char *bytes = fd < 0 ? NULL : file_slurp(fd, SETTINGS_FILE_MAX_BYTES, &length);

	if (bytes)
		return srt_settings_read(path, bytes, length, err);
	error_sys(err, "cannot read the settings in %s", path);

	/* A dangling link is not a missing file. */
	if (may_be_missing && err->errnum == ENOENT && lstat(path, &(struct stat){ 0 }) < 0)
		return srt_settings_default(err);
	return NULL;
}

json_t *wrap_settings_load(const char *path, const char *home, const char *cwd, struct error *err)
{
	const struct places places = { home, cwd };
	char usual[PATH_MAX], chosen[PATH_MAX];

	if (make_absolute(usual, &places, DEFAULT_FILE, err) < 0 ||
	    make_absolute(chosen, &places, path ?: DEFAULT_FILE, err) < 0)
		return NULL;

	AUTO_JSON json_t *document = read_file(chosen, !path, err);
	json_t *view = json_object_get(document, "host_view");
	if (!document)
		return NULL;
	if (expand_lists(view, &places, err) < 0) {
		error_prefix(err, "%s", chosen);
		return NULL;
	}

	/* Otherwise one run could widen the next. */
	json_t *protect = json_object_get(view, "protect");
	if (path_glob_append(protect, usual, err) < 0 || path_glob_append(protect, chosen, err) < 0)
		return NULL;
	return take_ptr(&document);
}
