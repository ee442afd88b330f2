#include "runtime/sandbox/volume_tree.h"

#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/mount.h"
#include "runtime/sandbox/mount_point.h"
#include "runtime/sandbox/volume_image.h"

struct volume_folder volume_tree_folder(const char *state_path, const char *id)
{
	struct volume_folder folder;

	snprintf(folder.path, sizeof(folder.path), "%s/" VOLUMES_FOLDER "/" VOLUMES_VERSION "/%s",
		 state_path, id);
	return folder;
}

int volume_tree_open(const char *state_path, const struct volume_source *source,
		     enum mount_mode mode, int userns_fd, struct error *err)
{
	struct volume_folder folder = volume_tree_folder(state_path, source->id);
	AUTO_CLOSE int fd = volume_image_mount(folder.path, source->size, err);

	if (fd < 0 || user_namespace_map_mount(userns_fd, fd, err) < 0)
		return -1;
	if (mode != MOUNT_RW && mount_make_read_only(fd) < 0)
		return error_sys(err, "cannot make it read-only");
	return take_fd(&fd);
}

int volume_tree_attach(int tree_fd, int root_fd, const char *target, struct error *err)
{
	AUTO_CLOSE int target_fd = mount_point_open(root_fd, target, true, err);

	if (target_fd < 0)
		return -1;
	return mount_attach(tree_fd, target_fd, "") < 0 ? error_sys(err, "cannot attach it") : 0;
}
