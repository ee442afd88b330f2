#include <limits.h>

#include "runtime/base/text.h"
#include "tests/unit/policy/settings.h"

#define AT(target) "{'source': '/s', 'target': '" target "'}"
#define MOUNTS(items) "{'mounts': [" items "]}"

static void targets_are_normalized_and_read_only_by_default(void **state)
{
	assert_described(MOUNTS(AT("//a/./b c/...//")), "mounts",
			 "[{'source': '/s', 'target': '/a/b c/...', 'mode': 'ro'}]");
	assert_described(MOUNTS("{'source': '/a/../b', 'target': '/process', 'mode': 'COW'}"),
			 "mounts", "[{'source': '/a/../b', 'target': '/process', 'mode': 'cow'}]");
}

static void bad_mounts_are_explained(void **state)
{
	static const struct refusal rows[] = {
		{ "{'mounts': '/a:/b'}", "expected a list" },
		{ MOUNTS("'/a:/b'"), "mounts: item 1: expected an object" },
		{ MOUNTS("{'source': '/s'}"), "\"target\" is missing" },
		{ MOUNTS(AT("/a") ", {'target': '/b'}"), "item 2: \"source\" is missing" },
		{ MOUNTS("{'source': './s', 'target': '/a'}"), "not an absolute path" },
		{ MOUNTS("{'source': '/s', 'target': '/a', 'mode': 'w'}"), "ro, rw, cow" },
		{ MOUNTS(AT("")), "not an absolute path" },
		{ MOUNTS(AT("/a/../proc")), "holds \"..\"" },
		{ MOUNTS(AT("/a\\u0000")), "NUL" },
		{ MOUNTS(AT("/.")), "nothing can be mounted" },
		{ MOUNTS(AT("//dev/")), "nothing can be mounted" },
		{ MOUNTS(AT("/sys")), "nothing can be mounted" },
		{ MOUNTS(AT("/./proc/sys")), "nothing can be mounted" },
		{ MOUNTS(AT("/a") "," AT("/b") "," AT("/a/")),
		  "two mounts have the target \"/a\"" },
	};

	assert_refusals(rows, COUNT_OF(rows));
}

static void append(json_t *list, const char *target)
{
	json_array_append_new(list, json_pack("{ss ss}", "source", "/s", "target", target));
}

static void long_paths_are_refused(void **state)
{
	static const size_t lengths[] = { 1 + NAME_MAX + 1, PATH_MAX };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		AUTO_JSON json_t *list = json_array();
		char target[PATH_MAX + 1] = "/";
		struct error err;

		memset(target + 1, 'a', lengths[i] - 1);
		append(list, target);
		assert_null(host_mounts_parse(list, &err));
		assert_error("a long path", &err, i ? "more than 4095" : "more than 255");
	}
}

static void parents_come_first_up_to_the_limit(void **state)
{
	/* "-" sorts before "/", and so between a parent and its child. */
	static const char *const components[] = { "/a", "/a-", "/b" };
	AUTO_JSON json_t *targets = json_object();
	AUTO_JSON json_t *list = json_array();
	struct error err;

	while (json_array_size(list) < ENVIRONMENT_MAX_MOUNTS) {
		char target[16], *end = target;

		for (unsigned depth = 1 + pick(4); depth > 0; depth--)
			end = stpcpy(end, PICK(components));
		if (!json_object_get(targets, target))
			append(list, target);
		json_object_set_new(targets, target, json_true());
	}

	struct host_mount *mounts = host_mounts_parse(list, &err);
	assert_non_null(mounts);
	for (size_t later = 0; later < ENVIRONMENT_MAX_MOUNTS; later++)
		for (size_t earlier = 0; earlier < later; earlier++)
			assert_false(
				text_starts_with(mounts[earlier].target, mounts[later].target));
	host_mounts_free(mounts, ENVIRONMENT_MAX_MOUNTS);

	append(list, "/more");
	assert_null(host_mounts_parse(list, &err));
	assert_error("one too many", &err, "the most is 64");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(targets_are_normalized_and_read_only_by_default),
		cmocka_unit_test(bad_mounts_are_explained),
		cmocka_unit_test(long_paths_are_refused),
		cmocka_unit_test(parents_come_first_up_to_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
