#include "runtime/sandbox/cgroup_tree.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"
#include "runtime/confine/privilege.h"
#include "runtime/sandbox/cgroup_mounts.h"
#include "runtime/sandbox/cgroup_scope.h"

#define LEAF "sessiond"
#define REMEDY                                                                                     \
	"run sessiond as a service with Delegate=yes, or give it an empty, writable cgroup with "  \
	"--cgroup-parent"
#define ROOTLESS_REMEDY                                                                            \
	"on cgroup v2 with systemd, start it from a login that has a user bus "                    \
	"(dbus-user-session); docs/rootless.md has the other ways"

/* On v2 every group counts CPU time and can be frozen; the other jobs need a controller. */
static bool is_limit(enum cgroup_job job)
{
	return job == CGROUP_MEMORY || job == CGROUP_PIDS || job == CGROUP_CPU;
}

static int put(const char *folder, const char *file, const char *text)
{
	AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -1 : file_write_at(fd, file, text);
}

static bool file_holds(const char *folder, const char *file, const char *text)
{
	AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char found[256];

	return fd >= 0 && file_read_at(fd, file, found, sizeof(found)) >= 0 &&
	       strcmp(found, text) == 0;
}

/* Only the hierarchy's root, which has no type, may hold both processes and controllers. */
static bool can_delegate(const char *folder)
{
	AUTO_CLOSE int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && (faccessat(fd, "cgroup.type", F_OK, 0) < 0 ||
			   file_holds(folder, "cgroup.procs", ""));
}

static bool holds_only_us(const char *folder)
{
	char us[16];

	snprintf(us, sizeof(us), "%d\n", getpid());
	return file_holds(folder, "cgroup.procs", us);
}

/* Empties our own v2 cgroup, which `base` names, by moving out of it. */
static int vacate(struct cgroup_tree *tree, char base[PATH_MAX], const char *name,
		  struct error *err)
{
	char leaf[PATH_MAX + sizeof(LEAF)];

	if ((!holds_only_us(base) || access(base, W_OK) < 0) &&
	    (cgroup_scope_enter(name, err) < 0 || cgroup_mounts_find(NULL, NULL, base, err) < 0))
		return error_prefix(err, "the manager shares its cgroup with other processes");
	snprintf(leaf, sizeof(leaf), "%s/" LEAF, base);
	if ((mkdir(leaf, 0755) < 0 && errno != EEXIST) || put(leaf, "cgroup.procs", "0") < 0)
		return error_sys(err, "cannot move the manager to %s", leaf);
	tree->left_behind = strdup(base);
	return 0;
}

static int find_unified(struct cgroup_tree *tree, enum cgroup_job job, const char *parent,
			const char *name, char base[PATH_MAX], struct error *err)
{
	if (tree->left_behind)
		return text_copy(base, PATH_MAX, tree->left_behind) ? 0 : -1;
	if (cgroup_mounts_find(NULL, parent, base, err) < 0)
		return -1;
	if (!is_limit(job) || can_delegate(base))
		return 0;
	if (parent)
		return error_set(err, ERROR_UNSUPPORTED, "%s holds processes", base);
	return vacate(tree, base, name, err);
}

static int enable(const char *folder, enum cgroup_job job, struct error *err)
{
	char request[16];

	snprintf(request, sizeof(request), "+%s", cgroup_job_name(job));
	if (put(folder, "cgroup.subtree_control", request) == 0)
		return 0;
	if (errno == ENOENT)
		return error_set(err, ERROR_UNSUPPORTED, "%s is not given that controller", folder);
	return error_sys(err, "cannot enable it in %s", folder);
}

static int open_job(struct cgroup_tree *tree, enum cgroup_job job, const char *parent,
		    const char *name, struct error *err)
{
	char base[PATH_MAX];
	AUTO_FREE char *path = NULL;
	bool unified = cgroup_mounts_find(cgroup_job_name(job), parent, base, err) < 0;

	if (unified &&
	    (err->code != ERROR_NOT_FOUND || find_unified(tree, job, parent, name, base, err) < 0))
		return -1;
	if (unified && is_limit(job) && enable(base, job, err) < 0)
		return -1;
	if (asprintf(&path, "%s/%s", base, name) < 0 || (mkdir(path, 0755) < 0 && errno != EEXIST))
		return error_sys(err, "cannot make a cgroup in %s", base);
	if (unified && is_limit(job) && enable(path, job, err) < 0)
		return -1;

	/* v1 groups inherit oom_kill_disable, under which a session at its limit would hang. */
	if (!unified && job == CGROUP_MEMORY && put(path, "memory.oom_control", "0") < 0)
		return error_sys(err, "cannot turn on the OOM killer in %s", path);

	/* The kernel patches its code at the first such limit and after the last. Keep one. */
	if (!unified && job == CGROUP_MEMORY &&
	    put(path, "memory.kmem.tcp.limit_in_bytes", "-1") < 0 && errno != ENOENT)
		return error_sys(err, "cannot count TCP buffers in %s", path);
	tree->top.paths[job] = take_ptr(&path);
	tree->top.unified[job] = unified;
	return 0;
}

int cgroup_tree_open(struct cgroup_tree *tree, const char *parent, const char *name,
		     struct error *err)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		struct error *why_not = &tree->why_not[job];

		if (open_job(tree, job, parent, name, why_not) == 0)
			continue;
		why_not->code = ERROR_UNSUPPORTED;
		error_remedy(why_not, privilege_held()->rootless ? ROOTLESS_REMEDY : REMEDY);
		if (parent && is_limit(job)) {
			*err = *why_not;
			error_prefix(err, "cannot limit %s under %s", cgroup_job_name(job), parent);
			return error_remedy(err, "name an empty cgroup as /proc/self/cgroup would, "
						 "with the memory, pids and cpu controllers");
		}
	}
	return 0;
}

static void move_back(const char *base)
{
	AUTO_CLOSE int fd = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (put(base, "cgroup.subtree_control", "-memory -pids -cpu") == 0 &&
	    put(base, "cgroup.procs", "0") == 0)
		unlinkat(fd, LEAF, AT_REMOVEDIR);
}

void cgroup_tree_close(struct cgroup_tree *tree)
{
	if (cgroup_remove(&tree->top) && tree->left_behind)
		move_back(tree->left_behind);
	cgroup_free(&tree->top);
	free(take_ptr(&tree->left_behind));
}

int cgroup_tree_check_limits(const struct cgroup_tree *tree, const struct limits *limits,
			     json_t *warnings, struct error *err)
{
	const struct limit *wanted[] = { [CGROUP_MEMORY] = &limits->memory,
					 [CGROUP_PIDS] = &limits->pids,
					 [CGROUP_CPU] = &limits->millicpus };

	for (size_t job = 0; job < COUNT_OF(wanted); job++) {
		if (tree->top.paths[job])
			continue;
		*err = tree->why_not[job];
		if (wanted[job]->asked)
			return error_prefix(err, "cannot enforce the %s limit",
					    cgroup_job_name(job));
		error_prefix(err, "the default %s limit is not enforced", cgroup_job_name(job));
		json_array_append_new(warnings, json_string(err->message));
	}
	return 0;
}
