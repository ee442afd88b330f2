#include "runtime/policy/request_path.h"

#include "tests/unit/claims.h"

static void a_path_has_one_spelling(void **state)
{
	static const char *const rows[][2] = {
		{ "/", "/" },
		{ "//a///b//", "/a/b/" },
		{ "/a/./b/../c", "/a/c" },
		{ "/a/b/..", "/a/" },
		{ "/a/%2e%2E/b/.%2e/c", "/c" },
		{ "/%61%7e%2d", "/a~-" },
		{ "/%c3%a9/\u00e9", "/%C3%A9/%C3%A9" },
		{ "/@scope%2fname", "/@scope%2Fname" },
		{ "/a:b/%3a", "/a:b/%3A" },
		{ "/100%25", "/100%25" },
		{ "/.git/a..b", "/.git/a..b" },
	};
	char path[REQUEST_PATH_SIZE];
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		assert_claim(rows[i][0], request_path_normalize(path, rows[i][0],
								strlen(rows[i][0]), &err) == 0);
		assert_same(rows[i][0], path, rows[i][1]);
	}
}

static void a_path_that_servers_read_differently_has_none(void **state)
{
	static const char *const rows[][2] = {
		{ "a", "start with a slash" },     { "/a/../..", "above the root" },
		{ "/a/..%2fb", "disguised" },      { "/a%2f%2fb", "disguised" },
		{ "/a/..%20/b", "disguised" },     { "/a/.../b", "disguised" },
		{ "/a/..;/b", "parameter" },       { "/a%5c..", "backslash" },
		{ "/a%3fb", "question mark" },     { "/a#b", "number sign" },
		{ "/%252e", "within an escape" },  { "/%25u002e", "within an escape" },
		{ "/%u002e", "starts no escape" }, { "/a%2", "starts no escape" },
		{ "/a%00", "control character" },  { "/%c0%ae", "not UTF-8" },
		{ "/%ef%bc%8e", "look-alike" },
	};
	char path[REQUEST_PATH_SIZE];
	struct error err;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		assert_claim(rows[i][0], request_path_normalize(path, rows[i][0],
								strlen(rows[i][0]), &err) < 0);
		assert_error(rows[i][0], &err, rows[i][1]);
	}
}

static void the_limit_holds_before_and_after_encoding(void **state)
{
	char given[REQUEST_PATH_MAX + 1] = "/", path[REQUEST_PATH_SIZE];
	struct error err;

	memset(given + 1, 'a', REQUEST_PATH_MAX);
	assert_int_equal(request_path_normalize(path, given, REQUEST_PATH_MAX, &err), 0);
	assert_int_equal(request_path_normalize(path, given, REQUEST_PATH_MAX + 1, &err), -1);
	memset(given + 1, '|', REQUEST_PATH_MAX);
	assert_int_equal(request_path_normalize(path, given, REQUEST_PATH_MAX, &err), -1);
	assert_error("why", &err, "longer than 8192");
}

static void patterns_match(void **state)
{
	static const struct {
		const char *claim, *pattern, *path;
		bool matches;
	} rows[] = {
		{ "a plain pattern is exact", "/a", "/a/", false },
		{ "case matters", "/a", "/A", false },
		{ "a last star has any depth", "/a/*", "/a/b/c%2Fd", true },
		{ "and may be empty", "/a/*", "/a/", true },
		{ "but needs its slash", "/a/*", "/ab", false },
		{ "an inner star is a segment", "/*/c", "/a/c", true },
		{ "not two", "/*/c", "/a/b/c", false },
		{ "however they are joined", "/*/c", "/a%2Fb/c", false },
		{ "it tries every length", "/*.git/*", "/a.git.git/b", true },
		{ "it splits no escape", "/*20/a", "/%20/a", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_claim(rows[i].claim, request_path_matches(rows[i].pattern, rows[i].path) ==
						    rows[i].matches);
	assert_true(request_path_covers("/a/*", "/a/*/c"));
	assert_false(request_path_covers("/a/*/c", "/a/*"));
	assert_false(request_path_covers("/a/b", "/a/*"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_path_has_one_spelling),
		cmocka_unit_test(a_path_that_servers_read_differently_has_none),
		cmocka_unit_test(the_limit_holds_before_and_after_encoding),
		cmocka_unit_test(patterns_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
