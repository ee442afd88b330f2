#include "runtime/policy/host_mount.h"

#include <limits.h>
#include <string.h>

#include "runtime/base/text.h"

static const char *const modes[] = {
	[MOUNT_RO] = "ro", [MOUNT_RW] = "rw", [MOUNT_COW] = "cow", NULL
};

static int read_path(json_t *value, void *member, struct error *err)
{
	const char *path = "";

	if (field_string(value, &path, err) < 0)
		return -1;
	if (strlen(path) >= PATH_MAX)
		return error_set(err, ERROR_INVALID, "the path has more than %d bytes",
				 PATH_MAX - 1);
	if (path[0] != '/') {
		error_set(err, ERROR_INVALID, "\"%.200s\" is not an absolute path", path);
		return error_remedy(err, "write the whole path, starting with /");
	}
	*(const char **)member = path;
	return 0;
}

/* Drops "." and empty components, so that "/" becomes "". `out` is as large as `path`. */
static int normalize(char *out, const char *path, struct error *err)
{
	for (const char *at = path; *at;) {
		at += strspn(at, "/");

		size_t length = strcspn(at, "/");

		/* Where ".." leads depends on the image's links, which are not known here. */
		if (length == 2 && text_starts_with(at, "..")) {
			error_set(err, ERROR_INVALID, "\"%.200s\" holds \"..\"", path);
			return error_remedy(err, "write the path without it");
		}
		if (length > NAME_MAX)
			return error_set(err, ERROR_INVALID,
					 "a name in the path has more than %d bytes", NAME_MAX);
		if (length > 1 || (length == 1 && *at != '.')) {
			*out++ = '/';
			out = mempcpy(out, at, length);
		}
		at += length;
	}
	*out = '\0';
	return 0;
}

static bool is_reserved(const char *target)
{
	static const char *const reserved[] = { "", "/proc", "/dev", "/sys" };

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (strcmp(target, reserved[i]) == 0)
			return true;
	return text_starts_with(target, "/proc/");
}

int field_mount_target(json_t *value, void *member, struct error *err)
{
	char target[PATH_MAX];
	const char *path = "";

	if (read_path(value, &path, err) < 0 || normalize(target, path, err) < 0)
		return -1;
	if (is_reserved(target)) {
		error_set(err, ERROR_INVALID, "nothing can be mounted at \"%.200s\"", path);
		return error_remedy(err, "choose a place other than /, /dev, /sys, /proc and what "
					 "is in /proc");
	}
	*(char **)member = strdup(target);
	return *(char **)member ? 0 : error_sys(err, "cannot copy the path");
}

static int read_mode(json_t *value, void *member, struct error *err)
{
	int choice = field_choice(value, modes, err);

	if (choice < 0)
		return -1;
	*(enum mount_mode *)member = choice;
	return 0;
}

static int read_mount(json_t *object, struct host_mount *mount, struct error *err)
{
	static const struct field fields[] = {
		{ "source", read_path, offsetof(struct host_mount, source) },
		{ "target", field_mount_target, offsetof(struct host_mount, target) },
		{ "mode", read_mode, offsetof(struct host_mount, mode) },
		{ 0 },
	};

	if (fields_read(object, fields, mount, err) < 0)
		return -1;
	if (!mount->source || !mount->target) {
		error_set(err, ERROR_INVALID, "\"%s\" is missing",
			  mount->source ? "target" : "source");
		return error_remedy(err, "give a source on the host and a target in the session");
	}
	return 0;
}

static int by_target(const void *a, const void *b)
{
	return strcmp(((const struct host_mount *)a)->target,
		      ((const struct host_mount *)b)->target);
}

static int read_mounts(json_t *list, struct host_mount *mounts, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (read_mount(json_array_get(list, i), &mounts[i], err) < 0)
			return error_prefix(err, "item %zu", i + 1);

	/* A parent's path is a prefix of its child's, so it sorts first. */
	qsort(mounts, count, sizeof(*mounts), by_target);
	for (size_t i = 1; i < count; i++)
		if (by_target(&mounts[i - 1], &mounts[i]) == 0) {
			error_set(err, ERROR_INVALID, "two mounts have the target \"%.200s\"",
				  mounts[i].target);
			return error_remedy(err, "remove one, or give it another target");
		}
	return 0;
}

struct host_mount *host_mounts_parse(json_t *list, struct error *err)
{
	size_t count = json_array_size(list);
	struct host_mount *mounts;

	if (!json_is_array(list)) {
		error_set(err, ERROR_INVALID, "expected a list of {source, target, mode}");
		return NULL;
	}
	if (count > ENVIRONMENT_MAX_MOUNTS) {
		error_set(err, ERROR_INVALID, "%zu were given, and the most is %d", count,
			  ENVIRONMENT_MAX_MOUNTS);
		error_remedy(err, "mount a folder that holds several of them");
		return NULL;
	}
	mounts = calloc(count + 1, sizeof(*mounts));
	if (!mounts) {
		error_sys(err, "cannot hold the list");
		return NULL;
	}
	if (read_mounts(list, mounts, count, err) < 0) {
		host_mounts_free(mounts, count);
		return NULL;
	}
	return mounts;
}

void host_mounts_free(struct host_mount *mounts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free((char *)mounts[i].target);
	free(mounts);
}

json_t *host_mounts_describe(const struct host_mount *mounts, size_t count)
{
	AUTO_JSON json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		json_t *mount = json_pack("{ss ss ss}", "source", mounts[i].source, "target",
					  mounts[i].target, "mode", modes[mounts[i].mode]);

		if (json_array_append_new(list, mount) < 0)
			return NULL;
	}
	return take_ptr(&list);
}

/*
 * Nothing below a source is covered, since it may be a link that leads out. Nor is another target,
 * where the mounts that guard parts of this one would be missing.
 */
bool host_mounts_cover(const struct host_mount *mounts, size_t count,
		       const struct host_mount *wanted)
{
	static const int rights[] = { [MOUNT_RO] = 0, [MOUNT_COW] = 1, [MOUNT_RW] = 2 };

	for (size_t i = 0; i < count; i++)
		if (strcmp(mounts[i].source, wanted->source) == 0 &&
		    strcmp(mounts[i].target, wanted->target) == 0)
			return rights[wanted->mode] <= rights[mounts[i].mode];
	return false;
}
