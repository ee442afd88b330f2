/*
 * The jail's root is a detached mount of the destination. Such a mount has no parent, so no ".."
 * leads anywhere, and it vanishes with the process. An archive that takes the parser over can
 * write what it likes there, as it could by asking, and nothing else: it cannot start a program,
 * make a socket, signal a process or map new code.
 */
#include "images/unpack/jail.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "images/unpack/limits.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/id_range.h"
#include "runtime/confine/small_root.h"
#include "runtime/confine/syscall_filter.h"
#include "runtime/confine/user_namespace.h"

#define INERT (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC)

static const struct helper_limits limits = { .memory = UNPACK_MAX_MEMORY,
					     .cpu_s = UNPACK_MAX_CPU_SECONDS };

/* Within the user namespace: to give files their owners, and then still write and date them. */
static const int capabilities[] = { CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID };

static const struct syscall_rule rules[] = {
	ALLOW_MAPPING_DATA,
	/* Device 0:0 needs no capability, and overlayfs reads it as a whiteout. */
	{ "mknodat", 0, { { 2, S_IFMT, S_IFIFO } } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFD) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_CALLS
	"read write pwrite64 lseek ftruncate sync_file_range close sendmsg openat "
	"openat2 getdents64 fstat newfstatat statx readlinkat mkdirat symlinkat "
	"linkat unlinkat renameat renameat2 umask fchmod fchown fchownat utimensat "
	"fsetxattr fgetxattr flistxattr fremovexattr copy_file_range sysinfo",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

static const struct syscall_rule stub_rule = { "mknodat", 0, { { 2, S_IFMT, S_IFSOCK } } };

static int create_user_namespace(uid_t first_id, struct error *err)
{
	struct id_map map = { .host_id = first_id, .count = ID_RANGE_SIZE };
	AUTO_CLOSE int proc_fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (proc_fd < 0)
		return error_sys(err, "cannot open /proc");
	return user_namespace_create(proc_fd, &map, err);
}

static int mount_destination(int directory_fd, unsigned flags, int userns_fd, struct error *err)
{
	struct mount_attr inert = { .attr_set = INERT | flags };
	AUTO_CLOSE int fd =
		open_tree(directory_fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);

	if (fd < 0 || mount_setattr(fd, "", AT_EMPTY_PATH, &inert, sizeof(inert)) < 0)
		return error_sys(err, "cannot mount the image's directory");
	if (user_namespace_map_mount(userns_fd, fd, err) < 0)
		return error_prefix(err, "cannot keep images in the state directory");
	return take_fd(&fd);
}

static int mount_views(const struct jail_options *options, int userns_fd, struct error *err)
{
	for (size_t i = 0; i < options->view_count; i++) {
		AUTO_CLOSE int outside_fd = options->view_fds[i];

		options->view_fds[i] =
			mount_destination(outside_fd, MOUNT_ATTR_RDONLY, userns_fd, err);
		if (options->view_fds[i] < 0)
			return -1;
	}
	return 0;
}

static int enter_root(int directory_fd, int userns_fd, struct error *err)
{
	if (directory_fd < 0)
		return small_root_enter(NULL, 0, err);

	/* This one stays open: closing it would unmount the root. */
	int root_fd = mount_destination(directory_fd, 0, userns_fd, err);

	if (root_fd < 0)
		return -1;
	if (fchdir(root_fd) < 0 || chroot(".") < 0)
		return error_sys(err, "cannot enter the image's directory");
	return 0;
}

int jail_enter(const struct jail_options *options, struct error *err)
{
	const struct syscall_policy policies[] = { policy, { "", &stub_rule, 1, false } };
	AUTO_CLOSE int outside_fd = options->directory_fd;
	AUTO_CLOSE int userns_fd = create_user_namespace(options->first_id, err);
	if (userns_fd < 0 || mount_views(options, userns_fd, err) < 0 ||
	    enter_root(outside_fd, userns_fd, err) < 0 || helper_give_up_resources(limits, err) < 0)
		return -1;
	if (unshare(CLONE_NEWNET | CLONE_NEWIPC) < 0)
		return error_sys(err, "cannot take the network from the unpacker");
	if (user_namespace_enter(userns_fd, err) < 0 ||
	    capabilities_keep_only(capabilities, COUNT_OF(capabilities), err) < 0 ||
	    helper_tie_to_manager(err) < 0)
		return -1;
	return syscall_filter_enter(policies, options->makes_stubs ? 2 : 1, err);
}
