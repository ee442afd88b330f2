#include "runtime/sandbox/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/base/file.h"
#include "runtime/base/text.h"

#define CPU_PERIOD_US 100000

static const char *const job_names[CGROUP_JOB_COUNT] = {
	[CGROUP_MEMORY] = "memory",    [CGROUP_PIDS] = "pids",       [CGROUP_CPU] = "cpu",
	[CGROUP_CPU_TIME] = "cpuacct", [CGROUP_FREEZER] = "freezer",
};

/* Each counter's place on v1 and on v2: the number follows `key` at the start of a line. */
static const struct {
	enum cgroup_job job;
	struct {
		const char *file, *key;
		int divisor;
	} on[2];
} counters[] = {
	[CGROUP_OOM_KILLS] = { CGROUP_MEMORY,
			       { { "memory.oom_control", "oom_kill ", 1 },
				 { "memory.events", "oom_kill ", 1 } } },
	[CGROUP_FORKS_REFUSED] = { CGROUP_PIDS,
				   { { "pids.events", "max ", 1 }, { "pids.events", "max ", 1 } } },
	[CGROUP_MEMORY_BYTES] = { CGROUP_MEMORY,
				  { { "memory.usage_in_bytes", "", 1 },
				    { "memory.current", "", 1 } } },
	[CGROUP_PROCESSES] = { CGROUP_PIDS,
			       { { "pids.current", "", 1 }, { "pids.current", "", 1 } } },
	[CGROUP_CPU_MICROSECONDS] = { CGROUP_CPU_TIME,
				      { { "cpuacct.usage", "", 1000 },
					{ "cpu.stat", "usage_usec ", 1 } } },
};

const char *cgroup_job_name(enum cgroup_job job)
{
	return job_names[job];
}

/* The job's folder, unless it has none or an earlier job has the same. */
static const char *distinct_path(const struct cgroup *cgroup, int job)
{
	for (int earlier = 0; cgroup->paths[job] && earlier < job; earlier++)
		if (cgroup->paths[earlier] &&
		    strcmp(cgroup->paths[earlier], cgroup->paths[job]) == 0)
			return NULL;
	return cgroup->paths[job];
}

int cgroup_name_child(struct cgroup *child, const struct cgroup *parent, const char *name,
		      struct error *err)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		char *path = NULL;

		if (parent->paths[job] && asprintf(&path, "%s/%s", parent->paths[job], name) < 0)
			return error_sys(err, "cannot name a cgroup");
		child->paths[job] = path;
		child->unified[job] = parent->unified[job];
	}
	return 0;
}

void cgroup_free(struct cgroup *cgroup)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++)
		free(take_ptr(&cgroup->paths[job]));
}

json_t *cgroup_to_json(const struct cgroup *cgroup)
{
	json_t *stored = json_object();

	for (int job = 0; job < CGROUP_JOB_COUNT; job++)
		if (cgroup->paths[job])
			json_object_set_new(stored, job_names[job],
					    json_pack("{sssb}", "path", cgroup->paths[job],
						      "unified", cgroup->unified[job]));
	return stored;
}

int cgroup_from_json(struct cgroup *cgroup, const json_t *stored, struct error *err)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		const json_t *place = json_object_get(stored, job_names[job]);

		if (!place)
			continue;
		cgroup->unified[job] = json_is_true(json_object_get(place, "unified"));
		cgroup->paths[job] = strdup(json_text(place, "path", ""));
		if (!cgroup->paths[job])
			return error_sys(err, "cannot read a stored cgroup");
	}
	return 0;
}

PRINTF(4, 5)
static int put(const struct cgroup *cgroup, int job, const char *file, const char *format, ...)
{
	char path[PATH_MAX], value[64];
	va_list args;

	va_start(args, format);
	vsnprintf(value, sizeof(value), format, args);
	va_end(args);
	snprintf(path, sizeof(path), "%s/%s", cgroup->paths[job], file);
	return file_write_at(AT_FDCWD, path, value);
}

/* The swap files are absent where the kernel does not account for swap. */
static int limit_memory(const struct cgroup *cgroup, uint64_t bytes)
{
	const int job = CGROUP_MEMORY;

	if (cgroup->unified[job]) {
		if (put(cgroup, job, "memory.max", "%" PRIu64, bytes) < 0)
			return -1;
		return put(cgroup, job, "memory.swap.max", "0") < 0 && errno != ENOENT ? -1 : 0;
	}
	if (put(cgroup, job, "memory.limit_in_bytes", "%" PRIu64, bytes) < 0)
		return -1;

	/* v1 counts TCP buffers apart, and only under a limit of their own. */
	if (put(cgroup, job, "memory.kmem.tcp.limit_in_bytes", "%" PRIu64, bytes) < 0 &&
	    errno != ENOENT)
		return -1;
	if (put(cgroup, job, "memory.memsw.limit_in_bytes", "%" PRIu64, bytes) == 0)
		return 0;
	return errno == ENOENT ? put(cgroup, job, "memory.swappiness", "0") : -1;
}

static int limit_cpu(const struct cgroup *cgroup, uint64_t millicpus)
{
	uint64_t quota = millicpus * CPU_PERIOD_US / 1000;

	if (cgroup->unified[CGROUP_CPU])
		return put(cgroup, CGROUP_CPU, "cpu.max", "%" PRIu64 " %d", quota, CPU_PERIOD_US);
	return put(cgroup, CGROUP_CPU, "cpu.cfs_quota_us", "%" PRIu64, quota);
}

static int cannot_limit(const char *what, struct error *err)
{
	error_sys(err, "cannot set the session's %s limit", what);
	err->code = ERROR_UNSUPPORTED;
	return error_remedy(err,
			    "keep within the manager's own limit, and see `sessionctl doctor`");
}

int cgroup_create(const struct cgroup *cgroup, const struct limits *limits, struct error *err)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		const char *path = distinct_path(cgroup, job);

		if (path && mkdir(path, 0755) < 0) {
			error_sys(err, "cannot make the cgroup %s", path);
			err->code = ERROR_UNAVAILABLE;
			return -1;
		}
	}
	if (cgroup->paths[CGROUP_MEMORY] && limit_memory(cgroup, limits->memory.value) < 0)
		return cannot_limit("memory", err);
	if (cgroup->paths[CGROUP_PIDS] &&
	    put(cgroup, CGROUP_PIDS, "pids.max", "%" PRIu64, limits->pids.value) < 0)
		return cannot_limit("pids", err);
	if (cgroup->paths[CGROUP_CPU] && limits->millicpus.value &&
	    limit_cpu(cgroup, limits->millicpus.value) < 0)
		return cannot_limit("CPU", err);
	return 0;
}

bool cgroup_remove(const struct cgroup *cgroup)
{
	bool gone = true;

	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		const char *path = distinct_path(cgroup, job);

		if (path && rmdir(path) < 0 && (errno == EBUSY || error_is_shortage(errno)))
			gone = false;
	}
	return gone;
}

int cgroup_open_unified(const struct cgroup *cgroup, int *fd, struct error *err)
{
	for (int job = 0; job < CGROUP_JOB_COUNT; job++) {
		if (!cgroup->paths[job] || !cgroup->unified[job])
			continue;
		*fd = open(cgroup->paths[job], O_PATH | O_DIRECTORY | O_CLOEXEC);
		return *fd < 0 ? error_sys(err, "cannot open %s", cgroup->paths[job]) : 0;
	}
	return 0;
}

int cgroup_join(const struct cgroup *cgroup, struct error *err)
{
	/* "0" in `tasks` takes no global lock; a pid in cgroup.procs takes milliseconds. */
	for (int job = 0; job < CGROUP_JOB_COUNT; job++)
		if (distinct_path(cgroup, job) && !cgroup->unified[job] &&
		    put(cgroup, job, "tasks", "0") < 0)
			return error_sys(err, "cannot join the cgroup %s", cgroup->paths[job]);
	return 0;
}

int64_t cgroup_read(const struct cgroup *cgroup, enum cgroup_counter counter)
{
	enum cgroup_job job = counters[counter].job;
	const __typeof__(counters->on[0]) *place = &counters[counter].on[cgroup->unified[job]];
	char path[PATH_MAX], text[512];
	char *rest = text;

	if (!cgroup->paths[job])
		return -1;
	snprintf(path, sizeof(path), "%s/%s", cgroup->paths[job], place->file);
	if (file_read_at(AT_FDCWD, path, text, sizeof(text)) < 0)
		return -1;
	for (const char *line; (line = strsep(&rest, "\n"));)
		if (text_starts_with(line, place->key))
			return strtoll(line + strlen(place->key), NULL, 10) / place->divisor;
	return -1;
}

int cgroup_freeze(const struct cgroup *cgroup, bool frozen, struct error *err)
{
	const int job = CGROUP_FREEZER;

	if (!cgroup->paths[job]) {
		error_set(err, ERROR_UNSUPPORTED, "this host gives the manager no cgroup freezer");
		return error_remedy(err, "run `sessionctl doctor`");
	}
	if ((cgroup->unified[job]
		     ? put(cgroup, job, "cgroup.freeze", "%d", frozen)
		     : put(cgroup, job, "freezer.state", "%s", frozen ? "FROZEN" : "THAWED")) < 0)
		return error_sys(err, "cannot %s the session", frozen ? "freeze" : "thaw");
	return 0;
}

bool cgroup_is_frozen(const struct cgroup *cgroup)
{
	bool unified = cgroup->unified[CGROUP_FREEZER];
	char path[PATH_MAX], text[512];

	if (!cgroup->paths[CGROUP_FREEZER])
		return false;
	snprintf(path, sizeof(path), "%s/%s", cgroup->paths[CGROUP_FREEZER],
		 unified ? "cgroup.events" : "freezer.state");
	return file_read_at(AT_FDCWD, path, text, sizeof(text)) >= 0 &&
	       strstr(text, unified ? "frozen 1" : "FROZEN");
}
