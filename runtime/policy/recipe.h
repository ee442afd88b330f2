/* What is added to an image before a session starts: the keys `packages`, `setup` and `build`. */
#pragma once

#include "runtime/policy/allowlist.h"
#include "runtime/policy/limits.h"

#define RECIPE_MAX_COMMANDS 64 /* in each list */
#define RECIPE_MAX_COMMAND_BYTES 16384
#define RECIPE_MAX_HOSTS 1000
#define RECIPE_DEFAULT_TIMEOUT_MS INT64_C(1800000)

/* What was not given is NULL or 0. The JSON is borrowed. */
struct recipe {
	json_t *packages, *setup;

	/* From `build`. */
	struct allowlist *allow;
	json_t *env, *prepare;
	struct limits limits;
	uint64_t scratch;
	int64_t timeout_ms;
};

field_reader field_commands; /* json_t *: a list of shell commands */
field_reader field_build;    /* struct recipe */

void recipe_clear(struct recipe *recipe);

/* Whether there is nothing to run. */
bool recipe_is_empty(const struct recipe *recipe);

/*
 * Those of the three keys that ask for anything, in one spelling. `build.env` is among them only
 * `with_variables`.
 */
json_t *recipe_describe(const struct recipe *recipe, bool with_variables);

/* False also if memory runs out. */
bool recipe_equals(const struct recipe *a, const struct recipe *b);

/* The commands, in order, each as {argv, env}. */
json_t *recipe_steps(const struct recipe *recipe, struct error *err);

/* All that tells one build on an image from another, as text to make a digest of. Free it. */
char *recipe_content(const struct recipe *recipe, struct error *err);
