/* Any document is refused, or gives safe settings whose description reads back as the same. */
#include "runtime/policy/environment.h"
#include "tests/fuzz/target.h"

static void check_settings(const struct environment *environment)
{
	const char *name;
	json_t *value;

	REQUIRE(environment->scratch > 0 &&
		environment->scratch < environment->limits.memory.value);
	REQUIRE(environment->limits.pids.value > 0);
	REQUIRE(environment->limits.millicpus.asked == (environment->limits.millicpus.value > 0));
	REQUIRE(!environment->name ||
		(*environment->name != '.' && !strchr(environment->name, '/')));
	json_object_foreach(environment->env, name, value)
		REQUIRE(*name && !strchr(name, '=') && json_is_string(value));
	for (size_t i = 0; i < environment->mount_count; i++) {
		AUTO_FREE char *target = NULL;

		REQUIRE(asprintf(&target, "%s/", environment->mounts[i].target) > 0);
		REQUIRE(*target == '/' && target[1] && !text_starts_with(target, "/proc/"));
		REQUIRE(!strstr(target, "//") && !strstr(target, "/./") && !strstr(target, "/../"));
	}
}

/* A description names the variables without their values, so it cannot give them back. */
static json_t *describe(json_t *document, struct error *err)
{
	struct environment *environment = environment_parse(document, err);

	if (!environment)
		return NULL;
	check_settings(environment);

	json_t *description = environment_describe(environment);
	REQUIRE(json_object_del(description, "env") == 0);
	environment_free(environment);
	return description;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *document = json_parse_object((const char *)data, size, &err);
	AUTO_JSON json_t *first = document ? describe(document, &err) : NULL;
	AUTO_JSON json_t *second = first ? describe(first, &err) : NULL;

	if (first)
		REQUIRE(json_equal(first, second));
	else
		require_refusal(&err);
	return 0;
}
