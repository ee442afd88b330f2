#include "tests/unit/gateway/name_check_feed.h"

static const struct row {
	const char *claim, *bytes;
	size_t length;
} others[] = {
	{ "ssh", BYTES("SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n") },
	{ "SMTP", BYTES("EHLO client.example\r\n") },
	{ "Redis", BYTES("*1\r\n$4\r\nPING\r\n") },
	{ "Redis, inline", BYTES("GET key\r\n") },
	{ "memcached with a URL for a key", BYTES("get https://example.net/page\r\n") },
	{ "PostgreSQL", BYTES("\0\0\0\x08\x04\xd2\x16\x2f") },
	{ "a length of 22", BYTES("\x16\0\0\0") },
	{ "a length of 790", BYTES("\x16\x03\0\x01\x85\xa6") },
	{ "JSON", BYTES("{\"a\": \"HTTP/1.1\"}") },
	{ "an SSL 2 hello", BYTES("\x80\x2e\x01\x03\x01") },
};

static void other_protocols_pass_without_waiting(void **state)
{
	for (const struct row *row = others; row < others + COUNT_OF(others); row++) {
		AUTO_CHECK struct name_check *check = name_check_new(NAME, 7000);
		enum name_check_status status = NAME_CHECK_MORE;

		for (size_t i = 0; i < row->length; i++) {
			status = name_check_feed(check, row->bytes + i, 1);
			assert_claim(row->claim, name_check_cleared(check) == i + 1);
		}
		assert_claim(row->claim, status == NAME_CHECK_DONE);
		assert_claim(row->claim, name_check_protocol(check) == NAME_CHECK_OTHER);
	}
}

static void other_protocols_are_refused_on_web_ports(void **state)
{
	for (const struct row *row = others; row < others + COUNT_OF(others); row++)
		for (int secure = 0; secure <= 1; secure++) {
			AUTO_CHECK struct name_check *check =
				name_check_new(NAME, secure ? 443 : 80);

			feed_split(check, row->bytes, row->length, 0, 1);
			assert_holds(row->claim, name_check_reason(check), "only TLS and HTTP");
			assert_claim(row->claim, name_check_cleared(check) == 0);
		}
}

static void an_endless_first_line_passes_but_cannot_become_a_request(void **state)
{
	AUTO_CHECK struct name_check *web = name_check_new(NAME, 80);
	AUTO_CHECK struct name_check *other = name_check_new(NAME, 8080);
	static char word[3 * NAME_CHECK_MAX_HELD];

	memset(word, 'a', sizeof(word));
	assert_int_equal(name_check_feed(web, word, sizeof(word)), NAME_CHECK_REFUSED);
	assert_int_equal(name_check_feed(other, word, sizeof(word)), NAME_CHECK_MORE);
	assert_int_equal(client_says(other, " / HTTP/1.1\r\n"), NAME_CHECK_REFUSED);
	assert_int_equal(name_check_cleared(other), sizeof(word));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_protocols_pass_without_waiting),
		cmocka_unit_test(other_protocols_are_refused_on_web_ports),
		cmocka_unit_test(an_endless_first_line_passes_but_cannot_become_a_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
