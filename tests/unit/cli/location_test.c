#include "cli/location.h"

#include "tests/unit/claims.h"

static void reads_an_operand_by_its_spelling(void **state)
{
	static const struct {
		const char *word, *session, *path, *name;
		bool needs_folder;
	} rows[] = {
		{ "job:/a/b", "job", "/a/b", "b", false },
		{ "job:a:b/", "job", "a:b/", "a:b", true },
		{ "job:", "job", ".", "", true },
		{ "job:/", "job", "/", "", true },
		{ "job:a/.", "job", "a/.", "", true },
		{ "job:a/..//", "job", "a/..//", "", true },
		{ "./a:b", "", "./a:b", "a:b", false },
		{ "d/a:b", "", "d/a:b", "a:b", false },
		{ ".a:b", "", ".a:b", ".a:b", false },
		{ ":a", "", ":a", ":a", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct location location = location_parse(rows[i].word);
		char scratch[PATH_MAX];
		const char *name = location_name(location.path, scratch);

		assert_same(rows[i].word, location.session, rows[i].session);
		assert_same(rows[i].word, location.path, rows[i].path);
		assert_same(rows[i].word, name ? name : "", rows[i].name);
		assert_claim(rows[i].word,
			     location_needs_folder(location.path) == rows[i].needs_folder);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(reads_an_operand_by_its_spelling) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
