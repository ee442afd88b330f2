#include "runtime/sandbox/cgroup_scope.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/confine/privilege.h"

#define WAIT_STEP_US 5000
#define WAIT_STEPS 2000

/* busctl comes with systemd, and spares every other host a dependency on its library. */
static int ask_systemd(const char *unit, struct error *err)
{
	const char *folder = getenv("XDG_RUNTIME_DIR");
	char pid[16], bus[PATH_MAX] = "--system";

	/* An ordinary user has a systemd of its own, to which the system's delegates. */
	if (privilege_held()->rootless && folder && *folder == '/')
		snprintf(bus, sizeof(bus), "--address=unix:path=%s/bus", folder);
	else if (privilege_held()->rootless)
		snprintf(bus, sizeof(bus), "--address=unix:path=/run/user/%u/bus",
			 privilege_held()->user);
	snprintf(pid, sizeof(pid), "%d", getpid());

	/* clang-format off */
	const char *argv[] = {
		"/usr/bin/busctl", bus, "--quiet", "--timeout=10", "call", "org.freedesktop.systemd1",
		"/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
		"StartTransientUnit", "ssa(sv)a(sa(sv))", unit, "fail", "4",
		"PIDs", "au", "1", pid,
		"Delegate", "b", "true",
		"TasksMax", "t", "18446744073709551615",
		"CollectMode", "s", "inactive-or-failed",
		"0", NULL,
	};
	/* clang-format on */

	AUTO_CLOSE int pidfd = process_spawn(argv, NULL, 0, err);
	if (pidfd < 0)
		return -1;
	if (process_reap(pidfd) != 0)
		return error_set(err, ERROR_UNSUPPORTED, "systemd refused to make %s", unit);
	return 0;
}

int cgroup_scope_enter(const char *name, struct error *err)
{
	char unit[128], cgroups[4096];

	if (access("/run/systemd/system", F_OK) < 0)
		return error_set(err, ERROR_UNSUPPORTED, "systemd is not running");

	/* An earlier manager's scope lives on while its sessions do. */
	snprintf(unit, sizeof(unit), "%s-%d.scope", name, getpid());
	if (ask_systemd(unit, err) < 0)
		return -1;
	for (int step = 0; step < WAIT_STEPS; step++, usleep(WAIT_STEP_US))
		if (file_read_at(AT_FDCWD, "/proc/self/cgroup", cgroups, sizeof(cgroups)) > 0 &&
		    strstr(cgroups, unit))
			return 0;
	return error_set(err, ERROR_UNSUPPORTED, "systemd did not move the manager to %s", unit);
}
