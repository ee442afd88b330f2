#include "runtime/manager/doctor_rootless.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "runtime/confine/privilege.h"
#include "runtime/confine/subordinate_ids.h"
#include "runtime/sandbox/mount.h"

int doctor_rootless_check_ids(struct error *finding)
{
	struct subordinate_ids ids = { .uid = privilege_held()->user };

	if (!privilege_held()->single_id) {
		error_set(finding, ERROR_INTERNAL,
			  "a session's root is uid %u, and all sessions share its subordinate ids",
			  ids.uid);
		return 0;
	}
	if (subordinate_ids_find(&ids, finding) == 0) {
		error_set(finding, ERROR_UNSUPPORTED, "this manager began without subordinate ids");
		error_remedy(finding, "run `sessionctl shutdown`; the next manager will use them");
	}
	return error_prefix(finding,
			    "sessions have only root, so --user, chown, su and apt fail; images "
			    "lose their owners; and the confined helpers run as uid %u. The cause",
			    ids.uid);
}

/* An overlay records there that a folder hides the image's. */
static bool scratch_has_attributes(void)
{
	AUTO_CLOSE int mount_fd = mount_new("tmpfs", NULL, MOUNT_PLAIN);
	AUTO_CLOSE int fd = openat(mount_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fsetxattr(fd, "user.probe", "", 0, 0) == 0;
}

int doctor_rootless_check_overlay(struct error *finding)
{
	if (scratch_has_attributes()) {
		error_set(finding, ERROR_INTERNAL,
			  "writable, though a folder from the image is renamed only by copying it");
		return 0;
	}
	error_set(finding, ERROR_UNSUPPORTED,
		  "a session cannot remove or replace a folder that comes from its image or from "
		  "a cow mount, since this kernel's tmpfs has no user attributes");
	return error_remedy(finding, "use Linux 6.6 or later");
}
