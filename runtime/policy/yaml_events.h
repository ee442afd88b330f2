/* libyaml's events, one at a time, with errors that name their line and the usual cause. */
#pragma once

#include <yaml.h>

#include "runtime/base/error.h"

/* libyaml's time grows with the square of the depth, so its readers stop here. */
#define YAML_MAX_DEPTH 32

struct yaml_events {
	const char *text;
	yaml_parser_t parser;
	yaml_event_t event; /* the current one */
};

/* `text` is terminated UTF-8 with "\n" between lines, and outlives `events`. */
MUST_CHECK int yaml_events_open(struct yaml_events *events, const char *text, struct error *err);
void yaml_events_close(struct yaml_events *events);

MUST_CHECK int yaml_events_next(struct yaml_events *events, struct error *err);

/* Of the current event, from 1. */
size_t yaml_events_line(const struct yaml_events *events);
