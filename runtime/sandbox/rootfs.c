/*
 * One tmpfs, the scratch, holds all that a session can write but its volumes and host mounts, so
 * one size bounds it:
 *
 *   lower/          the image, read-only, with its owners mapped to the session's ids
 *   upper/ work/    the overlay's other layers
 *   root/           the overlay, which becomes /
 *   scratch/ tmp/ var-tmp/ dev/     bound into the root
 *
 * The root is an overlay even when it is read-only, since an image may lack the folders that we
 * mount on. The session never sees the top of the scratch: it goes with the old root.
 */
#include "runtime/sandbox/rootfs.h"

#include <fcntl.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "runtime/confine/privilege.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/devices.h"
#include "runtime/sandbox/host_tree.h"
#include "runtime/sandbox/mount.h"
#include "runtime/sandbox/mount_point.h"
#include "runtime/sandbox/procfs.h"
#include "runtime/sandbox/system_paths.h"
#include "runtime/sandbox/view_mounts.h"

/* The inodes that we use ourselves, with the most mounts. */
#define OWN_INODES 512

struct build {
	const struct sandbox_options *options;
	int image_fd;
	int scratch_fd; /* also the working directory */
	int root_fd;
	struct host_tree trees[ENVIRONMENT_MAX_MOUNTS];
	int volume_fds[ENVIRONMENT_MAX_VOLUMES];
};

static int name_mount(const struct host_mount *mount, struct error *err)
{
	return error_prefix(err, "cannot mount %s", mount->source);
}

static int open_trees(struct build *build, int proc_fd, int userns_fd, struct error *err)
{
	const struct sandbox_options *options = build->options;
	const struct environment *environment = options->environment;
	const struct host_tree_options host = { .environment = environment,
						.proc_fd = proc_fd,
						.first_id = options->first_id,
						.state_path = options->state_path };

	build->image_fd = mount_clone(options->image_fd, "", 0, MOUNT_PLAIN | MOUNT_ATTR_RDONLY);
	if (build->image_fd < 0)
		return error_sys(err, "cannot mount the image");
	if (user_namespace_map_mount(userns_fd, build->image_fd, err) < 0)
		return error_prefix(err, "cannot use the images in %s", options->state_path);
	for (size_t i = 0; i < environment->mount_count; i++)
		if (host_tree_open(&build->trees[i], &environment->mounts[i], &host, err) < 0)
			return name_mount(&environment->mounts[i], err);
	return 0;
}

static int open_volumes(struct build *build, int userns_fd, struct error *err)
{
	const struct sandbox_options *options = build->options;

	for (size_t i = 0; i < options->environment->volume_count; i++) {
		const struct volume_mount *volume = &options->environment->volumes[i];

		build->volume_fds[i] =
			volume_tree_open(options->state_path, &options->volumes->items[i],
					 volume->mode, userns_fd, err);
		if (build->volume_fds[i] < 0)
			return error_prefix(err, "volume %s", volume->name);
	}
	return 0;
}

/* From here on what we make belongs to the session's root, though we keep real root's powers. */
static int own_files_as(uid_t id, struct error *err)
{
	umask(0);
	if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0) < 0)
		return error_sys(err, "cannot keep the capabilities that mounting needs");
	setfsuid(id);
	setfsgid(id);
	if ((uid_t)setfsuid(-1) != id || (gid_t)setfsgid(-1) != id)
		return error_set(err, ERROR_INTERNAL, "cannot make files as user %u", id);
	return 0;
}

static int mount_scratch(struct build *build, struct error *err)
{
	const struct environment *environment = build->options->environment;
	uint64_t spare_memory = environment->limits.memory.value - environment->scratch;
	char size[24], inodes[24];
	const char *options[] = { "size", size, "nr_inodes", inodes, "mode", "0700", NULL };

	/* An inode pins about 1 KiB that `size` does not count: ENOSPC must still come first. */
	snprintf(size, sizeof(size), "%llu", (unsigned long long)environment->scratch);
	snprintf(inodes, sizeof(inodes), "%llu",
		 (unsigned long long)MIN(spare_memory / 4096, environment->scratch / 1024) +
			 OWN_INODES);

	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return error_sys(err, "cannot make a mount namespace");

	/* Any folder would do as a place to build. Every host has this one. */
	build->scratch_fd = mount_new("tmpfs", options, MOUNT_ATTR_NOSUID);
	if (build->scratch_fd < 0 || mount_attach(build->scratch_fd, AT_FDCWD, "/proc") < 0 ||
	    fchdir(build->scratch_fd) < 0)
		return error_sys(err, "cannot mount the scratch filesystem");
	return 0;
}

static int mount_overlay(struct build *build, struct error *err)
{
	if (mkdir("lower", 0700) < 0 || mkdir("upper", 0755) < 0 || mkdir("work", 0700) < 0 ||
	    mkdir("root", 0700) < 0 || mount_attach(build->image_fd, AT_FDCWD, "lower") < 0)
		return error_sys(err, "cannot make the root filesystem's layers");
	build->root_fd = mount_new_overlay("lower", "upper", "work");
	if (build->root_fd < 0 || mount_attach(build->root_fd, AT_FDCWD, "root") < 0) {
		error_sys(err, "cannot mount the root filesystem");
		return error_remedy(err, "run `sessionctl doctor`");
	}
	return 0;
}

/*
 * As docker does, before any host path is mounted. If it cannot be made the session still starts,
 * since a command can name another, and one that does not is told why.
 */
static void provide_working_dir(int root_fd, const char *path)
{
	struct error ignored;
	int fd = path && *path == '/' ? mount_point_open(root_fd, path, true, &ignored) : -1;

	close_fd(&fd);
}

static int attach_host_trees(const struct build *build, bool *writes_as_root, struct error *err)
{
	const struct environment *environment = build->options->environment;

	for (size_t i = 0; i < environment->mount_count; i++) {
		const struct host_mount *mount = &environment->mounts[i];

		if (host_tree_attach(&build->trees[i], mount, build->root_fd, err) < 0)
			return name_mount(mount, err);
		*writes_as_root |= host_tree_writes_as_root(&build->trees[i], mount);
	}
	return 0;
}

static int attach_volumes(const struct build *build, struct error *err)
{
	const struct environment *environment = build->options->environment;

	for (size_t i = 0; i < environment->volume_count; i++)
		if (volume_tree_attach(build->volume_fds[i], build->root_fd,
				       environment->volumes[i].target, err) < 0)
			return error_prefix(err, "volume %s", environment->volumes[i].name);
	return 0;
}

static int pivot(const struct build *build, struct error *err)
{
	const struct environment *environment = build->options->environment;

	if (environment->rootfs == ROOTFS_READ_ONLY && !environment->host_view.on &&
	    mount_make_read_only(build->root_fd) < 0)
		return error_sys(err, "cannot make the root filesystem read-only");

	/* The old root lands on top of the new one, from where it is taken off. */
	if (fchdir(build->root_fd) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 || chdir("/") < 0) {
		error_sys(err, "cannot change to the session's root");
		return error_remedy(err, "run the manager outside any chroot or initramfs");
	}
	return 0;
}

/* The view's root is a copy of the host's mounts, and what it makes belongs to our own user. */
static int enter_host_view(struct build *build, int proc_fd, struct error *err)
{
	const struct sandbox_options *options = build->options;
	const struct host_view *view = &options->environment->host_view;
	CLEANUP(view_plan_clear) struct view_plan plan = { 0 };

	umask(0);
	if (view_plan_make(&plan, view, options->state_path, err) < 0 ||
	    (build->root_fd = view_mounts_open_root(&plan, err)) < 0 ||
	    mount_scratch(build, err) < 0)
		return -1;
	if (mkdir("root", 0700) < 0 || mount_attach(build->root_fd, AT_FDCWD, "root") < 0)
		return error_sys(err, "cannot mount the view of the host");
	if (devices_mount(build->scratch_fd, build->root_fd, options->first_id, err) < 0 ||
	    procfs_mount(proc_fd, build->scratch_fd, build->root_fd, !privilege_held()->rootless,
			 err) < 0 ||
	    view_mounts_apply(&plan, view, build->root_fd, err) < 0 ||
	    system_paths_cover_etc(options, build->root_fd, err) < 0)
		return -1;
	return pivot(build, err);
}

int rootfs_enter(const struct sandbox_options *options, int proc_fd, int userns_fd,
		 bool *writes_as_root, struct error *err)
{
	struct build build = { .options = options };

	if (options->environment->host_view.on) {
		*writes_as_root = !privilege_held()->rootless;
		return enter_host_view(&build, proc_fd, err);
	}

	/* /proc comes last, so that no link in an image can steer a host mount into it. */
	if (open_trees(&build, proc_fd, userns_fd, err) < 0 ||
	    open_volumes(&build, userns_fd, err) < 0 || own_files_as(options->first_id, err) < 0 ||
	    mount_scratch(&build, err) < 0 || mount_overlay(&build, err) < 0 ||
	    system_paths_write_etc(options, build.root_fd, err) < 0 ||
	    trust_files_write(options->trust, build.root_fd, err) < 0 ||
	    system_paths_provide_folders(
		    build.root_fd, options->environment->rootfs == ROOTFS_READ_ONLY, err) < 0 ||
	    devices_mount(build.scratch_fd, build.root_fd, options->first_id, err) < 0)
		return -1;
	provide_working_dir(build.root_fd, options->working_dir);
	if (attach_host_trees(&build, writes_as_root, err) < 0 || attach_volumes(&build, err) < 0 ||
	    procfs_mount(proc_fd, build.scratch_fd, build.root_fd, false, err) < 0)
		return -1;
	return pivot(&build, err);
}
