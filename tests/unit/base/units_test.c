#include "runtime/base/units.h"
#include "tests/unit/claims.h"

#define REFUSED (-1)

struct row {
	const char *text;
	int64_t value;
};

static void sizes(void **state)
{
	static const struct row rows[] = {
		{ "0", 0 },
		{ "4096", 4096 },
		{ "64M", 64 * MIB },
		{ "64m", 64 * MIB },
		{ "64MiB", 64 * MIB },
		{ " 64 mb\r\n", 64 * MIB },
		{ "1.5G", 1536 * MIB },
		{ ".5Ki", 512 },
		{ "010K", 10 * KIB },
		{ "4096T", 4096 * KIB * GIB },
		{ "", REFUSED },
		{ "M", REFUSED },
		{ "-1", REFUSED },
		{ "1.5", REFUSED },
		{ "0.1B", REFUSED },
		{ "1,5G", REFUSED },
		{ "1e9", REFUSED },
		{ "0x10", REFUSED },
		{ "inf", REFUSED },
		{ "1G1M", REFUSED },
		{ "64Mbit", REFUSED },
		{ "4097T", REFUSED },
		{ "18446744073709551617", REFUSED },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		struct error err;
		uint64_t bytes;

		if (units_parse_size(row->text, &bytes, &err) == 0)
			assert_claim(row->text, row->value >= 0 && bytes == (uint64_t)row->value);
		else
			assert_claim(row->text, row->value == REFUSED && strstr(err.remedy, "64M"));
	}
}

static void durations(void **state)
{
	static const struct row rows[] = {
		{ "0", 0 },
		{ "30", 30000 },
		{ "0.3", 300 },
		{ "250ms", 250 },
		{ "5M", 300000 },
		{ "1h30m", 5400000 },
		{ " 1 hour 1 sec\r\n", 3601000 },
		{ "7d", 604800000 },
		{ "0.0001s", 1 },
		{ "", REFUSED },
		{ "s", REFUSED },
		{ "-1s", REFUSED },
		{ "1h30", REFUSED },
		{ "1 30s", REFUSED },
		{ "1:30", REFUSED },
		{ "1w", REFUSED },
		{ "nan", REFUSED },
		{ "99999999999d", REFUSED },
		{ "50000000d50000000d", REFUSED },
	};

	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
		struct error err;
		int64_t ms;

		if (units_parse_duration(row->text, &ms, &err) == 0)
			assert_claim(row->text, row->value >= 0 && ms == row->value);
		else
			assert_claim(row->text, row->value == REFUSED && strstr(err.remedy, "30s"));
	}
}

static void the_largest_fitting_unit_is_printed(void **state)
{
	char text[UNITS_TEXT_SIZE];

	assert_string_equal(units_format_size(text, 1023), "1023B");
	assert_string_equal(units_format_size(text, 64 * MIB), "64M");
	assert_string_equal(units_format_size(text, 1536 * MIB), "1.5G");
	assert_string_equal(units_format_duration(text, 90000), "90s");
	assert_string_equal(units_format_duration(text, 7200000), "2h");
}

static void what_is_printed_can_be_read(void **state)
{
	static const int64_t steps[] = { 1, 1000, 60000, 3600000, 86400000 };

	for (int round = 0; round < 10000; round++) {
		uint64_t bytes = (uint64_t)pick(1U << 20) << pick(32), read_bytes = 0;
		int64_t ms = pick(100000) * PICK(steps), read_ms = 0;
		char text[UNITS_TEXT_SIZE];
		struct error err;

		assert_int_equal(
			units_parse_duration(units_format_duration(text, ms), &read_ms, &err), 0);
		assert_int_equal(read_ms, ms);
		assert_int_equal(
			units_parse_size(units_format_size(text, bytes), &read_bytes, &err), 0);
		assert_in_range(read_bytes, bytes - bytes / 19, bytes + bytes / 19);
	}
}

static void ports(void **state)
{
	static const struct row rows[] = {
		{ "0", 0 },      { "080", 80 },     { "65535", 65535 }, { "65536", REFUSED },
		{ "", REFUSED }, { "+1", REFUSED }, { "80x", REFUSED }, { "4294967376", REFUSED },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		assert_int_equal(units_parse_port(rows[i].text, strlen(rows[i].text)),
				 rows[i].value);
	assert_int_equal(units_parse_port("80:443", 2), 80);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes),
		cmocka_unit_test(durations),
		cmocka_unit_test(ports),
		cmocka_unit_test(the_largest_fitting_unit_is_printed),
		cmocka_unit_test(what_is_printed_can_be_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
