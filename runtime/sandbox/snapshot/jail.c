/*
 * The reader joins the session's user namespace and no other of its namespaces, so the session can
 * neither see nor signal it, and freezing the session does not stop it. Its root is empty, so the
 * C library never takes a session's file for its own.
 */
#include "runtime/sandbox/snapshot/jail.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "runtime/base/units.h"
#include "runtime/confine/capabilities.h"
#include "runtime/confine/helper.h"
#include "runtime/confine/small_root.h"
#include "runtime/confine/syscall_filter.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/mount.h"

/* Only the table of hard links grows with the session's files. */
static const struct helper_limits limits = { .memory = 512 * MIB };

static const int capabilities[] = { CAP_DAC_READ_SEARCH };

static const struct syscall_rule rules[] = {
	ALLOW_MAPPING_DATA,
	ALLOW_OPENING_TO_READ,
	{ "fcntl", 0, { ARGUMENT_IS(1, F_GETFL) } },
	{ "fcntl", 0, { ARGUMENT_IS(1, F_SETFD) } },
};

static const struct syscall_policy policy = {
	.allowed = HELPER_CALLS
	"read pread64 write lseek close openat2 getdents64 fstat newfstatat statx "
	"readlinkat flistxattr fgetxattr",
	.rules = rules,
	.rule_count = COUNT_OF(rules),
};

static int open_view(int process_fd, int image_fd, int userns_fd, struct jail_view *view,
		     struct error *err)
{
	view->root_fd = openat(process_fd, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (userns_fd < 0 || view->root_fd < 0)
		return error_sys(err, "cannot reach the session's files");
	view->image_fd = mount_clone(image_fd, "", 0, MOUNT_INERT);
	if (view->image_fd < 0)
		return error_sys(err, "cannot mount the session's image");
	return user_namespace_map_mount(userns_fd, view->image_fd, err);
}

int jail_enter_session(int process_fd, int image_fd, struct jail_view *view, struct error *err)
{
	AUTO_CLOSE int outside_process = process_fd, outside_image = image_fd;
	AUTO_CLOSE int userns_fd = openat(outside_process, "ns/user", O_RDONLY | O_CLOEXEC);

	if (open_view(outside_process, outside_image, userns_fd, view, err) < 0 ||
	    helper_give_up_resources(limits, err) < 0 || small_root_enter(NULL, 0, err) < 0 ||
	    user_namespace_enter(userns_fd, err) < 0 ||
	    capabilities_keep_only(capabilities, COUNT_OF(capabilities), err) < 0 ||
	    helper_tie_to_manager(err) < 0)
		return -1;
	return syscall_filter_enter(&policy, 1, err);
}
