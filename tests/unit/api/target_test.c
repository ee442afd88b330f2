#include "tests/unit/claims.h"

#include "runtime/api/target.h"

static void targets_are_split_before_they_are_decoded(void **state)
{
	static const struct {
		const char *claim, *text, *expected;
	} rows[] = {
		{ "the root", "/", "[[\"\"],{}]" },
		{ "an escaped slash stays in its segment", "/a%2Fb/c", "[[\"a/b\",\"c\"],{}]" },
		{ "escapes are decoded once", "/%2541", "[[\"%41\"],{}]" },
		{ "dots are only text", "/a/../b", "[[\"a\",\"..\",\"b\"],{}]" },
		{ "a plus is a space only in the query", "/a+b?k=c+d",
		  "[[\"a+b\"],{\"k\":[\"c d\"]}]" },
		{ "a value may hold = and an escaped &", "/?k=a=b%26c",
		  "[[\"\"],{\"k\":[\"a=b&c\"]}]" },
		{ "keys repeat, and may be bare", "/?k=1&&k", "[[\"\"],{\"k\":[\"1\",\"\"]}]" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(target_release) struct target target = { 0 };
		struct error err;

		assert_claim(rows[i].claim, target_parse(&target, rows[i].text, &err) == 0);

		AUTO_JSON json_t *both = json_pack("[OO]", target.segments, target.query);
		AUTO_FREE char *text = json_dumps(both, JSON_COMPACT);
		assert_same(rows[i].claim, text, rows[i].expected);
	}
}

static void bad_targets_are_refused(void **state)
{
	static const char *const texts[] = { "",     "*",    "http://a/", "/%",      "/%4",
					     "/%4/", "/%zz", "/a%00b",    "/?k=%00", "/?%=1" };

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		CLEANUP(target_release) struct target target = { 0 };
		struct error err;

		assert_claim(texts[i], target_parse(&target, texts[i], &err) < 0 &&
					       err.code == ERROR_INVALID);
	}
}

static void patterns_match_whole_segments(void **state)
{
	static const struct {
		const char *claim, *text, *pattern, *operand;
	} rows[] = {
		{ "a star takes one segment", "/a/x%2Fy/b?k", "/a/*/b", "x/y" },
		{ "not two", "/a/x/y/b", "/a/*/b", NULL },
		{ "not an empty one", "/a/", "/a/*", NULL },
		{ "a prefix is no match", "/ab/x", "/a/*", NULL },
		{ "nor is a shorter path", "/a/x", "/a/*/b", NULL },
		{ "an escaped slash is no separator", "/a%2Fb/x", "/a/b/*", NULL },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(target_release) struct target target = { 0 };
		const char *operands[TARGET_MAX_OPERANDS];
		struct error err;

		assert_int_equal(target_parse(&target, rows[i].text, &err), 0);
		assert_claim(rows[i].claim, target_matches(&target, rows[i].pattern, operands) ==
						    !!rows[i].operand);
		if (rows[i].operand)
			assert_same(rows[i].claim, operands[0], rows[i].operand);
	}
}

static void only_known_parameters_pass(void **state)
{
	static const struct {
		const char *text, *error;
	} rows[] = {
		{ "/?page=1&label=a&label=b", NULL },
		{ "/?pag=1", "unknown query parameter" },
		{ "/?label*=1", "unknown query parameter" },
		{ "/?=1", "unknown query parameter" },
		{ "/?page=1&page=2", "more than once" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(target_release) struct target target = { 0 };
		struct error err;

		assert_int_equal(target_parse(&target, rows[i].text, &err), 0);
		assert_claim(rows[i].text, (target_check_query(&target, "label* page", &err) < 0) ==
						   !!rows[i].error);
		if (rows[i].error)
			assert_error(rows[i].text, &err, rows[i].error);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(targets_are_split_before_they_are_decoded),
		cmocka_unit_test(bad_targets_are_refused),
		cmocka_unit_test(patterns_match_whole_segments),
		cmocka_unit_test(only_known_parameters_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
