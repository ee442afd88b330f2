#include "cli/times.h"

#include "tests/unit/claims.h"

static void reads_the_apis_times(void **state)
{
	assert_int_equal(times_parse("2001-09-09T01:46:40Z"), 1000000000000);
	assert_int_equal(times_parse("2001-09-09T01:46:40.250Z"), 1000000000250);
	assert_int_equal(times_parse("2001-09-09T01:46:40+01:00"), 0);
	assert_int_equal(times_parse(""), 0);
}

static void shows_the_two_largest_units(void **state)
{
	static const struct {
		int64_t ms;
		const char *text;
	} rows[] = {
		{ 0, "0s" },           { 8, "0.008s" },   { 1250, "1.25s" },    { 60000, "1m" },
		{ 3598000, "59m58s" }, { 3601000, "1h" }, { 90000000, "1d1h" },
	};
	char text[UNITS_TEXT_SIZE];

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_string_equal(times_format_span(text, rows[i].ms), rows[i].text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_the_apis_times),
		cmocka_unit_test(shows_the_two_largest_units),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
