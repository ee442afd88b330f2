#include "runtime/policy/volume_mount.h"

#include <string.h>

#include "runtime/base/path.h"
#include "runtime/policy/limits.h"
#include "runtime/policy/named_values.h"

static const char *const modes[] = { [MOUNT_RO] = "ro", [MOUNT_RW] = "rw", NULL };

static int read_mode(json_t *value, void *member, struct error *err)
{
	int choice = field_choice(value, modes, err);

	if (choice < 0)
		return -1;
	*(enum mount_mode *)member = choice;
	return 0;
}

/* Reads volumes[index], and checks it against those before it. */
static int read_volume(json_t *object, struct volume_mount *volumes, size_t index,
		       struct error *err)
{
	static const struct field fields[] = {
		{ "name", field_name, offsetof(struct volume_mount, name) },
		{ "target", field_mount_target, offsetof(struct volume_mount, target) },
		{ "size", field_space, offsetof(struct volume_mount, size) },
		{ "mode", read_mode, offsetof(struct volume_mount, mode) },
		{ 0 },
	};
	struct volume_mount *volume = &volumes[index];

	volume->mode = MOUNT_RW;
	if (fields_read(object, fields, volume, err) < 0)
		return -1;
	if (!volume->name || !volume->target) {
		error_set(err, ERROR_INVALID, "\"%s\" is missing",
			  volume->name ? "target" : "name");
		return error_remedy(err, "give the volume's name and a target in the session");
	}
	for (size_t i = 0; i < index; i++)
		if (strcmp(volumes[i].name, volume->name) == 0) {
			error_set(err, ERROR_INVALID, "volume \"%s\" is given twice", volume->name);
			return error_remedy(err, "give each volume one target");
		}
	return volume_mounts_check_apart(volumes, index, volume->target, err);
}

struct volume_mount *volume_mounts_parse(json_t *list, struct error *err)
{
	size_t count = json_array_size(list);
	struct volume_mount *volumes;

	if (!json_is_array(list)) {
		error_set(err, ERROR_INVALID, "expected a list of {name, target, size, mode}");
		return NULL;
	}
	if (count > ENVIRONMENT_MAX_VOLUMES) {
		error_set(err, ERROR_INVALID, "%zu were given, and the most is %d", count,
			  ENVIRONMENT_MAX_VOLUMES);
		return NULL;
	}
	volumes = calloc(count + 1, sizeof(*volumes));
	if (!volumes) {
		error_sys(err, "cannot hold the list");
		return NULL;
	}
	for (size_t i = 0; i < count; i++)
		if (read_volume(json_array_get(list, i), volumes, i, err) < 0) {
			error_prefix(err, "item %zu", i + 1);
			volume_mounts_free(volumes, count);
			return NULL;
		}
	return volumes;
}

void volume_mounts_free(struct volume_mount *volumes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free((char *)volumes[i].target);
	free(volumes);
}

/* An earlier session wrote what a volume holds, so no mount point may depend on it. */
int volume_mounts_check_apart(const struct volume_mount *volumes, size_t count, const char *target,
			      struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		if (!path_is_within(target, volumes[i].target) &&
		    !path_is_within(volumes[i].target, target))
			continue;
		error_set(err, ERROR_INVALID,
			  "the target \"%.150s\" clashes with volume \"%s\" at \"%.150s\"", target,
			  volumes[i].name, volumes[i].target);
		return error_remedy(err, "choose targets of which neither is inside the other");
	}
	return 0;
}

json_t *volume_mounts_describe(const struct volume_mount *volumes, size_t count)
{
	AUTO_JSON json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		json_t *size = volumes[i].size ? json_integer(volumes[i].size) : json_null();
		json_t *volume =
			json_pack("{ss ss so ss}", "name", volumes[i].name, "target",
				  volumes[i].target, "size", size, "mode", modes[volumes[i].mode]);

		if (json_array_append_new(list, volume) < 0)
			return NULL;
	}
	return take_ptr(&list);
}

bool volume_mounts_cover(const struct volume_mount *volumes, size_t count,
			 const struct volume_mount *wanted)
{
	for (const struct volume_mount *volume = volumes; count > 0; volume++, count--)
		if (strcmp(volume->name, wanted->name) == 0 &&
		    strcmp(volume->target, wanted->target) == 0)
			return (volume->mode == MOUNT_RW || wanted->mode == MOUNT_RO) &&
			       (volume->size ? wanted->size && wanted->size <= volume->size
					     : !wanted->size);
	return false;
}
