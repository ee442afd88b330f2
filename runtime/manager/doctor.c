#include "runtime/manager/doctor.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "netns/network.h"
#include "runtime/base/file.h"
#include "runtime/base/process.h"
#include "runtime/base/units.h"
#include "runtime/confine/privilege.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/manager/doctor_rootless.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/rootless.h"
#include "runtime/sandbox/volume_image.h"

#define SESSIONS_WANTED 1000

struct patient {
	const struct config *config;
	const struct state_directory *state; /* NULL if it cannot be used */
	struct error state_error;
	const struct error *user_error; /* why an ordinary user got no namespace, or NULL */
	const struct cgroup_tree *cgroups;
};

/* Each check leaves its detail in the message, good or bad, and returns -1 if it is bad. */
#define healthy(finding, ...) (error_set(finding, ERROR_INTERNAL, __VA_ARGS__), 0)

static int check_user(const struct patient *patient, struct error *finding)
{
	if (patient->user_error) {
		*finding = *patient->user_error;
		return -1;
	}
	if (privilege_held()->rootless)
		return healthy(finding, "running rootless, as uid %u", privilege_held()->user);
	return healthy(finding, "running as root");
}

static int check_ids(const struct patient *patient, struct error *finding)
{
	return doctor_rootless_check_ids(finding);
}

static int check_image_folders(const struct patient *patient, struct error *finding)
{
	return doctor_rootless_check_overlay(finding);
}

static int check_kernel(const struct patient *patient, struct error *finding)
{
	struct utsname system = { 0 };
	char *rest;

	uname(&system);
	long major = strtol(system.release, &rest, 10);
	if (major > 6 || (major == 6 && *rest && strtol(rest + 1, NULL, 10) >= 1))
		return healthy(finding, "Linux %s", system.release);
	error_set(finding, ERROR_UNSUPPORTED, "Linux %s is older than any tested", system.release);
	return error_remedy(finding, "use Linux 6.1 or later");
}

static int check_programs(const struct patient *patient, struct error *finding)
{
	const char *names[] = { "session-init",     "session-gateway",   "session-unpack",
				"session-front",    "session-inspector", "session-pull",
				"session-snapshot", "session-fetch" };
	char path[PATH_MAX];

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (process_sibling_path(names[i], path, sizeof(path), finding) < 0)
			return -1;
	*strrchr(path, '/') = '\0';
	return healthy(finding, "version " VERSION ", in %s", path);
}

static int make_user_namespace(const struct patient *patient, struct error *finding)
{
	struct id_map map = { .host_id = patient->config->first_id, .count = ID_RANGE_SIZE };
	AUTO_CLOSE int proc_fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);

	return user_namespace_create(proc_fd, &map, finding);
}

static int check_namespaces(const struct patient *patient, struct error *finding)
{
	AUTO_CLOSE int userns_fd = make_user_namespace(patient, finding);

	if (userns_fd >= 0 && privilege_held()->rootless)
		return healthy(finding, "each session gets one, inside the manager's");
	if (userns_fd >= 0)
		return healthy(finding, "each session gets %d host ids, from %u on", ID_RANGE_SIZE,
			       patient->config->first_id);
	return error_remedy(finding, "set user.max_user_namespaces above 0; in a container, "
				     "run it privileged");
}

static int check_state(const struct patient *patient, struct error *finding)
{
	if (!patient->state) {
		*finding = patient->state_error;
		return -1;
	}
	if (privilege_held()->rootless)
		return healthy(finding, "%s", patient->state->path);

	AUTO_CLOSE int userns_fd = make_user_namespace(patient, finding);
	if (userns_fd < 0) {
		error_prefix(finding, "cannot try an idmapped mount");
		return error_remedy(finding, "mend the failures above first");
	}

	AUTO_CLOSE int tree_fd = open_tree(patient->state->fd, "",
					   OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);
	if (tree_fd >= 0 && user_namespace_map_mount(userns_fd, tree_fd, finding) == 0)
		return healthy(finding, "%s has idmapped mounts", patient->state->path);
	error_set(finding, ERROR_UNSUPPORTED, "%s has no idmapped mounts", patient->state->path);
	return error_remedy(finding, "put the state directory on ext4, XFS or btrfs, with --root");
}

static int check_overlay(const struct patient *patient, struct error *finding)
{
	AUTO_CLOSE int fd = fsopen("overlay", FSOPEN_CLOEXEC);

	if (fd >= 0)
		return healthy(finding, "available");
	error_sys(finding, "cannot use the overlay filesystem");
	return error_remedy(finding, "as root, run `modprobe overlay`");
}

static int check_seccomp(const struct patient *patient, struct error *finding)
{
	if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) >= 0)
		return healthy(finding, "available");
	error_sys(finding, "cannot filter system calls");
	return error_remedy(finding, "use a kernel built with CONFIG_SECCOMP_FILTER");
}

static int check_landlock(const struct patient *patient, struct error *finding)
{
	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	if (version >= 2)
		return healthy(finding, "version %ld", version);
	error_set(finding, ERROR_UNSUPPORTED, "not available, so `sessionctl wrap` will not work");
	return error_remedy(finding, "boot with landlock among the kernel's lsm= modules");
}

static int check_network(const struct patient *patient, struct error *finding)
{
	return network_check(finding) < 0 ? -1 : healthy(finding, "veth, nftables and tproxy work");
}

static int check_volumes(const struct patient *patient, struct error *finding)
{
	if (volume_image_check_host(finding) < 0)
		return -1;
	return healthy(finding, "loop devices, ext4 and mke2fs are available");
}

static int check_job(const struct patient *patient, enum cgroup_job job, struct error *finding)
{
	const struct cgroup *top = &patient->cgroups->top;

	if (top->paths[job])
		return healthy(finding, "cgroup v%d, under %s", top->unified[job] ? 2 : 1,
			       top->paths[job]);
	*finding = patient->cgroups->why_not[job];
	return error_prefix(finding, "not available");
}

static int check_memory(const struct patient *patient, struct error *finding)
{
	return check_job(patient, CGROUP_MEMORY, finding);
}

static int check_pids(const struct patient *patient, struct error *finding)
{
	return check_job(patient, CGROUP_PIDS, finding);
}

static int check_cpu(const struct patient *patient, struct error *finding)
{
	return check_job(patient, CGROUP_CPU, finding);
}

static int check_pause(const struct patient *patient, struct error *finding)
{
	return check_job(patient, CGROUP_FREEZER, finding);
}

static int check_room(const struct patient *patient, struct error *finding)
{
	struct host_room room = host_room_measure(patient->cgroups);

	error_set(finding, ERROR_LIMIT, "%s is %ju, which leaves room for %ju sessions", room.limit,
		  (uintmax_t)room.value, (uintmax_t)room.sessions);
	return room.sessions >= SESSIONS_WANTED ? 0 : error_remedy(finding, "raise it for more");
}

static int check_disk(const struct patient *patient, struct error *finding)
{
	struct statvfs disk;
	char size[UNITS_TEXT_SIZE];

	if (!patient->state || fstatvfs(patient->state->fd, &disk) < 0)
		return error_set(finding, ERROR_INTERNAL, "the state directory cannot be measured");

	uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
	error_set(finding, ERROR_NO_SPACE, "%s free", units_format_size(size, free_bytes));
	return free_bytes >= GIB ? 0 : error_remedy(finding, "free some, or remove images");
}

static const struct {
	const char *name;
	int (*check)(const struct patient *patient, struct error *finding);
	const char *if_bad;
	bool only_rootless;
} checks[] = {
	{ "user", check_user, .if_bad = "failed" },
	{ "subordinate ids", check_ids, .if_bad = "warning", .only_rootless = true },
	{ "kernel", check_kernel, .if_bad = "warning" },
	{ "programs", check_programs, .if_bad = "failed" },
	{ "user namespaces", check_namespaces, .if_bad = "failed" },
	{ "state directory", check_state, .if_bad = "failed" },
	{ "overlay", check_overlay, .if_bad = "failed" },
	{ "image folders", check_image_folders, .if_bad = "warning", .only_rootless = true },
	{ "seccomp", check_seccomp, .if_bad = "failed" },
	{ "landlock", check_landlock, .if_bad = "warning" },
	{ "network", check_network, .if_bad = "failed" },
	{ "memory limit", check_memory, .if_bad = "warning" },
	{ "pids limit", check_pids, .if_bad = "warning" },
	{ "cpu limit", check_cpu, .if_bad = "warning" },
	{ "pause", check_pause, .if_bad = "warning" },
	{ "volumes", check_volumes, .if_bad = "warning" },
	{ "room", check_room, .if_bad = "warning" },
	{ "disk", check_disk, .if_bad = "warning" },
};

static json_t *examine(const struct patient *patient)
{
	json_t *results = json_array();
	struct error finding;

	/* With no namespace, every later check would only repeat the first. */
	for (size_t i = 0; i < (patient->user_error ? 1 : COUNT_OF(checks)); i++) {
		if (checks[i].only_rootless && !privilege_held()->rootless)
			continue;

		const char *status =
			checks[i].check(patient, &finding) < 0 ? checks[i].if_bad : "ok";

		json_array_append_new(results,
				      json_pack("{ss ss ss ss}", "name", checks[i].name, "status",
						status, "detail", finding.message, "remedy",
						finding.remedy));
	}
	return json_pack("{so}", "checks", results);
}

json_t *doctor_examine(struct manager *manager)
{
	return examine(&(struct patient){
		.config = manager->config, .state = manager->state, .cgroups = &manager->cgroups });
}

json_t *doctor_examine_idle(const char *root, const struct config *config)
{
	struct state_directory state = { .fd = -1 };
	struct cgroup_tree cgroups = { 0 };
	struct patient patient = { .config = config, .cgroups = &cgroups };
	struct error err, refusal;
	char name[NAME_MAX];

	if (state_directory_open(&state, root, &patient.state_error) == 0)
		patient.state = &state;
	if (rootless_enter(patient.state ? &state : NULL, &refusal) < 0)
		patient.user_error = &refusal;
	snprintf(name, sizeof(name), "sessiond-doctor.%d", getpid());
	if (cgroup_tree_open(&cgroups, config->cgroup_parent, name, &err) < 0)
		for (int job = 0; job < CGROUP_JOB_COUNT; job++)
			cgroups.why_not[job] = err;

	json_t *report = examine(&patient);
	cgroup_tree_close(&cgroups);
	close_fd(&state.fd);
	return report;
}
