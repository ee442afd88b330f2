#include "runtime/manager/host_room.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/confine/privilege.h"

/* What one session takes of a limit, and what the manager and its helpers need besides. */
struct need {
	unsigned each, spare;
};

static const struct need descriptors = { 4, 96 };
static const struct need processes = { 3, 32 }; /* init, a monitor and a command */
static const struct need namespaces = { 1, 4 };

static const struct {
	const char *name, *path;
	const struct need *need;
} sysctls[] = {
#define SYSCTL(group, name) "the sysctl " group "." name, "/proc/sys/" group "/" name
	{ SYSCTL("kernel", "pid_max"), &processes },
	{ SYSCTL("kernel", "threads-max"), &processes },
	{ SYSCTL("user", "max_user_namespaces"), &namespaces },
	{ SYSCTL("user", "max_pid_namespaces"), &namespaces },
	{ SYSCTL("user", "max_mnt_namespaces"), &namespaces },
	{ SYSCTL("user", "max_net_namespaces"), &namespaces },
	{ SYSCTL("user", "max_ipc_namespaces"), &namespaces },
	{ SYSCTL("user", "max_uts_namespaces"), &namespaces },
	{ SYSCTL("user", "max_cgroup_namespaces"), &namespaces },
};

static void consider(struct host_room *room, const char *limit, uint64_t value,
		     const struct need *need)
{
	uint64_t sessions = value > need->spare ? (value - need->spare) / need->each : 0;

	if (sessions < room->sessions)
		*room = (struct host_room){ sessions, limit, value };
}

/* A file that is absent, or says "max", limits nothing. */
static uint64_t read_limit(const char *path)
{
	char text[32], *end = text;
	uint64_t value = 0;

	if (file_read_at(AT_FDCWD, path, text, sizeof(text)) > 0)
		value = strtoull(text, &end, 10);
	return end == text ? UINT64_MAX : value;
}

static void consider_cgroup_and_parents(struct host_room *room, const char *cgroup)
{
	char folder[PATH_MAX], path[PATH_MAX + 16];

	text_copy(folder, sizeof(folder), cgroup);
	for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
		snprintf(path, sizeof(path), "%s/pids.max", folder);
		consider(room, "pids.max of the manager's cgroup (TasksMax=)", read_limit(path),
			 &processes);
	}
}

struct host_room host_room_measure(const struct cgroup_tree *cgroups)
{
	struct host_room room = { .sessions = UINT64_MAX };
	struct rlimit files = { 0 }, tasks = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &files);
	consider(&room, "the limit on open files (`ulimit -Hn`, LimitNOFILE=)", files.rlim_max,
		 &descriptors);

	/* Without root, every session's processes count as the manager's user's. */
	if (privilege_held()->rootless)
		getrlimit(RLIMIT_NPROC, &tasks);
	consider(&room, "the limit on a user's processes (`ulimit -u`, LimitNPROC=)",
		 tasks.rlim_cur, &processes);
	for (size_t i = 0; i < COUNT_OF(sysctls); i++)
		consider(&room, sysctls[i].name, read_limit(sysctls[i].path), sysctls[i].need);
	if (cgroups && cgroups->top.paths[CGROUP_PIDS])
		consider_cgroup_and_parents(&room, cgroups->top.paths[CGROUP_PIDS]);
	return room;
}
