#include "runtime/manager/session_usage.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "runtime/base/file.h"
#include "runtime/manager/session_network.h"

/* The columns of /proc/net/dev. */
#define COLUMN_RECEIVED 0
#define COLUMN_SENT 8

static json_t *figure(int64_t value)
{
	return value < 0 ? json_null() : json_integer(value);
}

static int64_t scratch_bytes(const struct session *session)
{
	struct statvfs scratch;
	char path[64];

	/* /dev is on the scratch filesystem, and a session can neither cover nor move it. */
	snprintf(path, sizeof(path), "/proc/%d/root/dev", session->pid);
	if (statvfs(path, &scratch) < 0)
		return -1;
	return (scratch.f_blocks - scratch.f_bfree) * scratch.f_frsize;
}

static void count_traffic(const struct session *session, int64_t columns[COLUMN_SENT + 1])
{
	char path[64], table[4096];
	char *rest = NULL;

	snprintf(path, sizeof(path), "/proc/%d/net/dev", session->pid);
	if (file_read_at(AT_FDCWD, path, table, sizeof(table)) > 0)
		rest = strstr(table, " eth0:");
	if (rest)
		rest += strlen(" eth0:");
	for (int i = 0; i <= COLUMN_SENT; i++)
		columns[i] = rest ? strtoll(rest, &rest, 10) : -1;
}

json_t *session_usage(const struct session *session)
{
	const struct cgroup *cgroup = &session->cgroup;
	const struct spending *spent = &session->spending;
	int64_t cpu = cgroup_read(cgroup, CGROUP_CPU_MICROSECONDS);
	int64_t traffic[COLUMN_SENT + 1];

	count_traffic(session, traffic);
	return json_pack("{so so so so s{so so} sI sI so}", "cpu_ms",
			 figure(cpu < 0 ? cpu : cpu / 1000), "memory_bytes",
			 figure(cgroup_read(cgroup, CGROUP_MEMORY_BYTES)), "processes",
			 figure(cgroup_read(cgroup, CGROUP_PROCESSES)), "scratch_bytes",
			 figure(scratch_bytes(session)), "network", "bytes_sent",
			 figure(traffic[COLUMN_SENT]), "bytes_received",
			 figure(traffic[COLUMN_RECEIVED]), "calls", (json_int_t)spent->calls,
			 "egress", (json_int_t)session_network_egress(session), "cost",
			 spent->cost_millionths ? budget_describe_cost(spent->cost_millionths)
						: json_integer(0));
}
