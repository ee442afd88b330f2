#include "runtime/manager/metrics.h"

#include <fcntl.h>

#include "runtime/base/file.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/node.h"
#include "runtime/manager/session_state.h"

static const struct {
	const char *name, *label, *help;
} counters[METRIC_COUNT] = {
	[METRIC_SESSIONS_CREATED] = { "sessiond_sessions_created_total", NULL,
				      "Sessions that became ready." },
	[METRIC_SESSIONS_FAILED] = { "sessiond_sessions_failed_total", NULL,
				     "Sessions that were accepted but never became ready." },
	[METRIC_SESSIONS_ENDED] = { "sessiond_sessions_ended_total", "reason",
				    "Sessions that ended." },
	[METRIC_EXECS] = { "sessiond_execs_total", NULL, "Commands and file operations started." },
	[METRIC_NETWORK_EVENTS] = { "sessiond_network_events_total", "type",
				    "Reports from the gateway." },
	[METRIC_QUOTA_REFUSALS] = { "sessiond_quota_refusals_total", "quota",
				    "Requests refused at a tenant's quota or the node's "
				    "capacity." },
	[METRIC_REQUESTS] = { "sessiond_requests_total", "route", "Authenticated API requests." },
};

/* In microseconds. The last bucket has no bound. */
static const int64_t bounds[] = { 1000,   2500,   5000,   10000,   25000,  50000,
				  100000, 250000, 500000, 1000000, 5000000 };

_Static_assert(COUNT_OF(bounds) + 1 == COUNT_OF((struct metrics){ 0 }.creates_within), "buckets");

void metrics_count(struct manager *manager, enum metric metric, const char *label)
{
	json_t **counts = &manager->metrics.counts[metric];

	if (!*counts)
		*counts = json_object();
	json_object_set_new(*counts, label, json_integer(json_whole(*counts, label) + 1));
}

void metrics_time_create(struct manager *manager, int64_t microseconds)
{
	for (size_t i = 0; i <= COUNT_OF(bounds); i++)
		manager->metrics.creates_within[i] +=
			i == COUNT_OF(bounds) || microseconds <= bounds[i];
	manager->metrics.create_microseconds += microseconds;
}

void metrics_release(struct metrics *metrics)
{
	for (int i = 0; i < METRIC_COUNT; i++)
		json_decref(take_ptr(&metrics->counts[i]));
}

static void declare(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void print_gauge(FILE *out, const char *name, const char *help, double value)
{
	declare(out, name, "gauge", help);
	fprintf(out, "%s %.15g\n", name, value);
}

static void print_counters(const struct metrics *metrics, FILE *out)
{
	for (int i = 0; i < METRIC_COUNT; i++) {
		const char *label;
		json_t *count;

		declare(out, counters[i].name, "counter", counters[i].help);
		if (!counters[i].label) {
			fprintf(out, "%s %jd\n", counters[i].name,
				(intmax_t)json_whole(metrics->counts[i], ""));
			continue;
		}
		json_object_foreach(metrics->counts[i], label, count)
			fprintf(out, "%s{%s=\"%s\"} %jd\n", counters[i].name, counters[i].label,
				label, (intmax_t)json_integer_value(count));
	}
}

static void print_create_times(const struct metrics *metrics, FILE *out)
{
	const char *name = "sessiond_create_duration_seconds";
	uintmax_t all = metrics->creates_within[COUNT_OF(bounds)];

	declare(out, name, "histogram", "Time from accepting a session to its being ready.");
	for (size_t i = 0; i < COUNT_OF(bounds); i++)
		fprintf(out, "%s_bucket{le=\"%g\"} %ju\n", name, (double)bounds[i] / 1e6,
			(uintmax_t)metrics->creates_within[i]);
	fprintf(out, "%s_bucket{le=\"+Inf\"} %ju\n%s_sum %.6f\n%s_count %ju\n", name, all, name,
		(double)metrics->create_microseconds / 1e6, name, all);
}

/* A tenant's name needs no escaping: see field_name. */
static void print_sessions(const struct manager *manager, FILE *out)
{
	AUTO_JSON json_t *tenants = json_object();
	const struct session *session;
	size_t paused = 0, commands = 0;
	const char *name;
	json_t *count;

	json_object_set_new(tenants, OPERATOR_TENANT, json_integer(0));
	TAILQ_FOREACH(session, &manager->sessions, entry) {
		name = session->creator.tenant;
		json_object_set_new(tenants, name, json_integer(json_whole(tenants, name) + 1));
		paused += session->paused;
		commands += session->running_execs;
	}
	declare(out, "sessiond_sessions", "gauge", "Sessions that have not ended.");
	json_object_foreach(tenants, name, count)
		fprintf(out, "sessiond_sessions{tenant=\"%s\"} %jd\n", name,
			(intmax_t)json_integer_value(count));
	print_gauge(out, "sessiond_sessions_paused", "Sessions that are paused.", (double)paused);
	print_gauge(out, "sessiond_execs_running", "Commands that are running.", (double)commands);
}

static void print_node(struct manager *manager, FILE *out)
{
	struct node_load load = node_measure(manager);
	char memory[128];

	print_gauge(out, "sessiond_reserved_memory_bytes", "Sum of the sessions' memory limits.",
		    (double)load.used.of[RESOURCE_MEMORY]);
	print_gauge(out, "sessiond_reserved_cpus", "Sum of the sessions' CPU limits.",
		    (double)load.used.of[RESOURCE_CPUS] / 1000);
	print_gauge(out, "sessiond_capacity_sessions", "The most sessions that this node takes.",
		    (double)load.capacity.of[RESOURCE_SESSIONS]);
	print_gauge(out, "sessiond_free_ratio", "The free capacity that the node reports.",
		    node_free_percent(manager) / 100.0);
	print_gauge(out, "sessiond_draining", "1 while the node drains.", manager->draining);
	print_gauge(out, "sessiond_declared_refused", "1 while the declared files are not applied.",
		    declared_has_fault(manager->declared));
	print_gauge(out, "sessiond_declared_images_missing", "Declared images yet to be pulled.",
		    (double)declared_count_missing_images(manager->declared));
	if (file_read_at(AT_FDCWD, "/proc/self/statm", memory, sizeof(memory)) > 0)
		print_gauge(out, "process_resident_memory_bytes", "The manager's resident memory.",
			    strtod(strchrnul(memory, ' '), NULL) * getpagesize());
	declare(out, "sessiond_build_info", "gauge", "The manager's version.");
	fputs("sessiond_build_info{version=\"" VERSION "\"} 1\n", out);
}

void metrics_print(struct manager *manager, FILE *out)
{
	print_counters(&manager->metrics, out);
	print_create_times(&manager->metrics, out);
	print_sessions(manager, out);
	print_node(manager, out);
}
