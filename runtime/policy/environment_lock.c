#include "runtime/policy/environment_lock.h"

#include <string.h>

#include "runtime/policy/request_scope.h"
#include "runtime/policy/secret_name.h"

static int refuse(struct error *err, const char *key, const char *what)
{
	error_set(err, ERROR_FORBIDDEN, "%s: the environment is locked, and %s would widen it", key,
		  what);
	return error_remedy(err,
			    "leave the setting out or narrow it; `sessionctl environment show` "
			    "gives the most that it allows");
}

/* For both, 0 means no limit. */
static bool exceeds(uint64_t value, uint64_t most)
{
	return most && (!value || value > most);
}

static int check_values(const struct environment *merged, const struct environment *locked,
			const json_t *request, struct error *err)
{
	const struct limits *limits = &merged->limits, *most = &locked->limits;
	const struct budget *budget = &merged->budget, *cap = &locked->budget;
	const struct {
		bool widened;
		const char *key, *what;
	} rows[] = {
		{ !merged->locked, "locked", "false" },
		{ locked->image && strcmp(merged->image, locked->image) != 0, "image",
		  "another image" },
		{ merged->rootfs != locked->rootfs && merged->rootfs != ROOTFS_READ_ONLY, "rootfs",
		  "a writable root" },
		{ exceeds(limits->memory.value, most->memory.value), "limits: memory", "more" },
		{ exceeds(limits->millicpus.value, most->millicpus.value), "limits: cpus", "more" },
		{ exceeds(limits->pids.value, most->pids.value), "limits: pids", "more" },
		{ exceeds(merged->scratch, locked->scratch), "scratch", "more" },
		{ exceeds(merged->ttl_ms, locked->ttl_ms), "ttl", "a longer time" },
		{ exceeds(merged->idle_timeout_ms, locked->idle_timeout_ms), "idle_timeout",
		  "a longer time" },
		{ merged->exec < locked->exec, "exec", "more programs" },
		{ exceeds(budget->calls, cap->calls), "budget: calls", "more" },
		{ exceeds(budget->call_time_ms, cap->call_time_ms), "budget: call_time", "more" },
		{ exceeds(budget->cpu_ms, cap->cpu_ms), "budget: cpu", "more" },
		{ exceeds(budget->egress, cap->egress), "budget: egress", "more" },
		{ exceeds(budget->cost_millionths, cap->cost_millionths), "budget: cost", "more" },
		{ allowlist_asking(merged->network).on && !allowlist_asking(locked->network).on,
		  "network: unlisted", "asking" },
		/* Even the same value, or the reply would confirm a guess at it. */
		{ json_object_size(json_object_get(request, "env")) > 0, "env",
		  "setting a variable" },
		{ json_object_size(json_object_get(request, "build")) > 0, "build",
		  "any of its keys" },
		{ json_array_size(json_object_get(request, "setup")) > 0, "setup", "a command" },
		{ !recipe_equals(&merged->recipe, &locked->recipe), "packages", "a package" },
		/* The image's programs are what a build runs, with the build's hosts. */
		{ !locked->image && merged->image && !recipe_is_empty(&locked->recipe), "image",
		  "choosing the image that its packages and setup run in" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (rows[i].widened)
			return refuse(err, rows[i].key, rows[i].what);
	return 0;
}

static int check_labels(const struct environment *merged, const struct environment *locked,
			struct error *err)
{
	const char *key;
	json_t *value;

	json_object_foreach(locked->labels, key, value)
		if (!json_equal(value, json_object_get(merged->labels, key))) {
			error_set(err, ERROR_FORBIDDEN,
				  "labels: %s: the environment is locked, and sets this label",
				  key);
			return error_remedy(err, "use another key");
		}
	return 0;
}

static int check_places(const struct environment *merged, const struct environment *locked,
			struct error *err)
{
	char what[256];

	for (size_t i = 0; i < merged->mount_count; i++)
		if (!host_mounts_cover(locked->mounts, locked->mount_count, &merged->mounts[i])) {
			snprintf(what, sizeof(what), "this mount at \"%.200s\"",
				 merged->mounts[i].target);
			return refuse(err, "mounts", what);
		}
	for (size_t i = 0; i < merged->volume_count; i++)
		if (!volume_mounts_cover(locked->volumes, locked->volume_count,
					 &merged->volumes[i])) {
			snprintf(what, sizeof(what),
				 "volume \"%s\" with this target, size and mode",
				 merged->volumes[i].name);
			return refuse(err, "volumes", what);
		}
	return 0;
}

static int check_hosts(const struct allowlist *merged, const struct allowlist *locked,
		       struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];

	if (allowlist_shares_allowed(merged, locked))
		return 0;
	for (size_t i = 0; i < allowlist_count(merged, LIST_ALLOW); i++) {
		const struct host_pattern *entry = allowlist_entry(merged, LIST_ALLOW, i);

		if (!allowlist_covers(locked, LIST_ALLOW, entry))
			return refuse(err, "network: allow", host_pattern_format(text, entry));
	}
	return 0;
}

static int check_requests(const struct environment *merged, const struct environment *locked,
			  struct error *err)
{
	char host[HOST_PATTERN_TEXT_SIZE], what[HOST_PATTERN_TEXT_SIZE + 32];
	json_t *name;
	size_t i;

	json_array_foreach(merged->secrets, i, name)
		if (!secret_names_hold(locked->secrets, json_string_value(name)))
			return refuse(err, "secrets", json_string_value(name));
	for (i = 0; i < merged->request_rules.count; i++) {
		const struct request_rule *rule = &merged->request_rules.items[i];

		if (request_scope_within(&locked->request_rules, rule))
			continue;
		snprintf(what, sizeof(what), "this rule for %s",
			 host_pattern_format(host, &rule->host));
		return refuse(err, "request_rules", what);
	}
	return 0;
}

int environment_lock_apply(struct environment *merged, const struct environment *locked,
			   const json_t *request, struct error *err)
{
	if (check_values(merged, locked, request, err) < 0 ||
	    check_labels(merged, locked, err) < 0 || check_places(merged, locked, err) < 0 ||
	    check_requests(merged, locked, err) < 0 ||
	    check_hosts(merged->network, locked->network, err) < 0)
		return -1;

	/* 10.0.0.5 is narrower than 10.0.0.0/8, unless it is the host's own address. */
	return allowlist_set_bound(merged->network, LIST_LOCK, locked->network, NULL, err);
}
