#include "runtime/policy/host_view.h"

#include <limits.h>

static int read_path(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	if (json_string_value(value)[0] != '/' || json_string_length(value) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "expected an absolute path of under %d bytes",
				 PATH_MAX);
	return 0;
}

static int read_paths(json_t *value, void *member, struct error *err)
{
	const char *text;
	json_t *path;
	size_t i;

	if (field_strings(value, member, err) < 0)
		return -1;
	if (json_array_size(value) > HOST_VIEW_MAX_PATHS)
		return error_set(err, ERROR_INVALID, "%zu paths, and the most is %d",
				 json_array_size(value), HOST_VIEW_MAX_PATHS);
	json_array_foreach(value, i, path)
		if (read_path(path, &text, err) < 0)
			return error_prefix(err, "item %zu", i + 1);
	return 0;
}

static int read_at_most(json_t *value, uint64_t *number, uint64_t most, struct error *err)
{
	if (field_count(value, number, err) < 0)
		return -1;
	if (*number > most)
		return error_set(err, ERROR_INVALID, "expected at most %llu",
				 (unsigned long long)most);
	return 0;
}

static int read_id(json_t *value, void *member, struct error *err)
{
	return read_at_most(value, member, UINT32_MAX - 1, err);
}

static int read_umask(json_t *value, void *member, struct error *err)
{
	return read_at_most(value, member, 0777, err);
}

int field_host_view_depth(json_t *value, void *member, struct error *err)
{
	return read_at_most(value, member, HOST_VIEW_MAX_DEPTH, err);
}

int field_host_view(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "hide", read_paths, offsetof(struct host_view, hide) },
		{ "show", read_paths, offsetof(struct host_view, show) },
		{ "write", read_paths, offsetof(struct host_view, write) },
		{ "protect", read_paths, offsetof(struct host_view, protect) },
		{ "cwd", read_path, offsetof(struct host_view, cwd) },
		{ "home", read_path, offsetof(struct host_view, home) },
		{ "git_config", field_bool, offsetof(struct host_view, git_config) },
		{ "unix_sockets", field_bool, offsetof(struct host_view, unix_sockets) },
		{ "search_depth", field_host_view_depth, offsetof(struct host_view, search_depth) },
		{ "uid", read_id, offsetof(struct host_view, uid) },
		{ "gid", read_id, offsetof(struct host_view, gid) },
		{ "umask", read_umask, offsetof(struct host_view, umask) },
		{ 0 },
	};
	struct host_view *view = member;

	*view = (struct host_view){ .on = true,
				    .cwd = "/",
				    .home = "/",
				    .search_depth = HOST_VIEW_MAX_DEPTH,
				    .umask = 022 };
	return fields_read(value, fields, view, err);
}
