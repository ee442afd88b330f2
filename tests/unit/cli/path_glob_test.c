#include "cli/full/path_glob.h"

#include <sys/resource.h>

#include "tests/unit/claims.h"

static void finds_nothing_in_a_folder_that_is_missing(void **state)
{
	AUTO_JSON json_t *paths = json_array();
	struct error err;

	assert_int_equal(path_glob_expand("/dev", "nul?/*", paths, &err), 0);
	assert_int_equal(path_glob_expand("/dev", "missing/*", paths, &err), 0);
	assert_int_equal(json_array_size(paths), 0);
}

/* What a pattern misses is not hidden. */
static void fails_if_a_folder_cannot_be_searched(void **state)
{
	AUTO_JSON json_t *paths = json_array();
	struct rlimit before;
	struct error err;

	assert_int_equal(path_glob_expand("/dev", "nul?", paths, &err), 0);
	assert_string_equal(json_string_value(json_array_get(paths, 0)), "/dev/null");

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, before.rlim_max }), 0);

	int result = path_glob_expand("/dev", "nul?", paths, &err);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
	assert_int_equal(result, -1);
	assert_int_equal(err.errnum, EMFILE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_nothing_in_a_folder_that_is_missing),
		cmocka_unit_test(fails_if_a_folder_cannot_be_searched),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
