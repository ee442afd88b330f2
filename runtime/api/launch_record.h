/*
 * The options that the last manager of a state directory was given. One that sessionctl starts
 * takes them up, or it would run, and prune the audit log, by settings that nobody chose.
 */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/state_directory.h"

/* Each may be NULL. */
struct launch_options {
	const char *config_file, *listen, *cgroup_parent;
};

/* Returns the record of `options`. Call it before the working directory changes. */
json_t *launch_record_make(const struct launch_options *options, struct error *err);

MUST_CHECK int launch_record_store(const struct state_directory *state, const json_t *record,
				   struct error *err);

/* Fills in what `options` lacks. Returns the record, which holds the strings; JSON null if none. */
json_t *launch_record_recall(const char *root, struct launch_options *options, struct error *err);
