/* Counters since the manager started, and gauges, in Prometheus's text format. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "runtime/manager/manager.h"

enum metric {
	METRIC_SESSIONS_CREATED,
	METRIC_SESSIONS_FAILED,
	METRIC_SESSIONS_ENDED,
	METRIC_EXECS,
	METRIC_NETWORK_EVENTS,
	METRIC_QUOTA_REFUSALS,
	METRIC_REQUESTS,
	METRIC_COUNT,
};

/* `label` is our own text, from a small set, or "" if the metric has none. */
void metrics_count(struct manager *manager, enum metric metric, const char *label);

void metrics_time_create(struct manager *manager, int64_t microseconds);

void metrics_print(struct manager *manager, FILE *out);

/* Starts zeroed. */
struct metrics {
	struct json_t *counts[METRIC_COUNT];
	uint64_t creates_within[12];
	uint64_t create_microseconds;
};

void metrics_release(struct metrics *metrics);
