#include "runtime/sandbox/sandbox_kit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "runtime/base/units.h"
#include "runtime/sandbox/syscalls.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

#ifndef F_SEAL_EXEC
#define F_SEAL_EXEC 0x20
#endif

/*
 * A sealed copy: through /proc/self/exe a session must never reach a file of the host's. All
 * sessions share it, so none may leave attributes on it. An ordinary user's sessions own it, and
 * from Linux 6.3 on they can be kept from making it unfit to run.
 */
static int seal_program(const char *path, struct error *err)
{
	const unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int copy = memfd_create("session-init", flags | MFD_EXEC);
	ssize_t copied;

	if (copy < 0 && errno == EINVAL)
		copy = memfd_create("session-init", flags);
	if (file < 0 || copy < 0)
		return error_sys(err, "cannot copy %s into memory", path);
	while ((copied = sendfile(copy, file, NULL, GIB)) > 0)
		continue;
	if (copied < 0 || fchmod(copy, 0555) < 0 ||
	    (fcntl(copy, F_ADD_SEALS, F_SEAL_EXEC) < 0 && errno != EINVAL) ||
	    fcntl(copy, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
		return error_sys(err, "cannot copy %s into memory", path);
	return take_fd(&copy);
}

struct sandbox_kit *sandbox_kit_new(const char *program_path, struct error *err)
{
	struct sandbox_kit *kit = calloc(1, sizeof(*kit));

	if (!kit) {
		error_sys(err, "cannot prepare for sandboxes");
		return NULL;
	}
	kit->program_fd = seal_program(program_path, err);
	if (kit->program_fd < 0 || syscalls_compile(false, &kit->filter, err) < 0 ||
	    syscalls_compile(true, &kit->filter_without_setuid, err) < 0) {
		sandbox_kit_free(kit);
		return NULL;
	}
	return kit;
}

void sandbox_kit_free(struct sandbox_kit *kit)
{
	if (!kit)
		return;
	close_fd(&kit->program_fd);
	free(kit->filter.filter);
	free(kit->filter_without_setuid.filter);
	free(kit);
}
