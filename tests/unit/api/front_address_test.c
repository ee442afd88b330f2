#include "tests/unit/claims.h"

#include "runtime/api/front_address.h"

static void addresses_are_read_and_classified(void **state)
{
	static const struct {
		const char *text, *formatted;
		bool is_loopback;
	} rows[] = {
		{ "127.0.0.1:80", "127.0.0.1:80", true },
		{ "127.9.9.9:65535", "127.9.9.9:65535", true },
		{ "LocalHost:0", "127.0.0.1:0", true },
		{ "[0:0::1]:443", "[::1]:443", true },
		{ "0.0.0.0:443", "0.0.0.0:443", false },
		{ "128.0.0.1:443", "128.0.0.1:443", false },
		{ "[::]:443", "[::]:443", false },
		{ "[2001:DB8::1]:443", "[2001:db8::1]:443", false },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char text[FRONT_ADDRESS_TEXT_SIZE];
		union front_address address;
		struct error err;

		assert_claim(rows[i].text, front_address_parse(rows[i].text, &address, &err) == 0);
		assert_same(rows[i].text, front_address_format(text, &address), rows[i].formatted);
		assert_claim(rows[i].text,
			     front_address_is_loopback(&address) == rows[i].is_loopback);
	}
}

static void anything_else_is_refused_with_an_example(void **state)
{
	static const char *const texts[] = {
		"",
		"443",
		":443",
		"127.0.0.1",
		"127.0.0.1:",
		"127.0.0.1:65536",
		"127.0.0.1:-1",
		"127.0.0.1:80x",
		"127.1:80",
		"::1:443",
		"[::1]",
		"[]:1",
		"[:1",
		"[127.0.0.1]:80",
		"example.com:443",
		"http://127.0.0.1:80",
		"127.0.0.1:18446744073709551697",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		union front_address address;
		struct error err;

		assert_claim(texts[i], front_address_parse(texts[i], &address, &err) < 0);
		assert_error(texts[i], &err, "[::]:443");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_are_read_and_classified),
		cmocka_unit_test(anything_else_is_refused_with_an_example),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
