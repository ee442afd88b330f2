#include "cli/client/remote.h"

#include "tests/unit/claims.h"

static void reads_urls(void **state)
{
	static const char *const rows[][2] = {
		{ "https://node.example.com", "https node.example.com 443 " },
		{ "http://127.0.0.1", "http 127.0.0.1 80 " },
		{ " HTTPS://Node:08443/\r\n", "https Node 8443 " },
		{ "https://[::1]:65535", "https ::1 65535 " },
		{ "https://[2001:db8::1]/a/b//", "https 2001:db8::1 443 /a/b" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct remote remote = { 0 };
		struct error err;
		char text[600];

		assert_claim(rows[i][0], remote_set_url(&remote, rows[i][0], &err) == 0);
		snprintf(text, sizeof(text), "%s %s %s %s", remote.is_https ? "https" : "http",
			 remote.host, remote.port, remote.prefix);
		assert_same(rows[i][0], text, rows[i][1]);
	}
}

static void refuses_urls_without_quoting_them(void **state)
{
	static const char *const rows[][2] = {
		{ "secret:8443", "start with" },       { "unix:///secret", "start with" },
		{ "https://", "expected a name" },     { "https://a:secret@b", "password" },
		{ "https://a/?secret", "query" },      { "https://secret:", "port" },
		{ "https://secret:0", "port" },        { "https://secret:65536", "port" },
		{ "https://secret:+1", "port" },       { "https://2001:db8::1", "brackets" },
		{ "https://[::1", "brackets" },        { "https://[secret]", "IPv6" },
		{ "https://[::1]secret", "port" },     { "https://a\\secret", "not a name" },
		{ "https://a\r\nsecret: 1", "blank" }, { "https://secr\303\251t", "ASCII" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct remote remote = { 0 };
		struct error err;

		assert_claim(rows[i][0], remote_set_url(&remote, rows[i][0], &err) < 0);
		assert_error(rows[i][0], &err, rows[i][1]);
		assert_claim(rows[i][0], !strstr(err.message, "secr"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_urls),
		cmocka_unit_test(refuses_urls_without_quoting_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
