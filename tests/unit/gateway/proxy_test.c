#include "netns/gateway/proxy.h"

#include "tests/unit/base/quoted_json.h"

static int read_settings(const char *text, struct proxy_settings *settings, struct error *err)
{
	AUTO_JSON json_t *value = quoted_json(text);

	return field_proxy(value, settings, err);
}

static void a_request_names_the_target_and_the_user(void **state)
{
	struct proxy_settings settings;
	char request[PROXY_MAX_REQUEST];
	struct error err;

	assert_int_equal(read_settings("{'url': 'HTTP://Proxy.corp:3128/', 'user': 'a',"
				       " 'password': 'b\\r\\nX: c'}",
				       &settings, &err),
			 0);
	assert_string_equal(settings.server.host, "proxy.corp");
	assert_int_equal(settings.server.port, 3128);
	proxy_request(request, &settings.server, "2001:db8::1", 22);
	assert_string_equal(request, "CONNECT [2001:db8::1]:22 HTTP/1.1\r\n"
				     "Host: [2001:db8::1]:22\r\n"
				     "Proxy-Authorization: Basic YTpiDQpYOiBj\r\n\r\n");
	proxy_request(request, &(struct proxy_server){ 0 }, "a.org", 80);
	assert_string_equal(request, "CONNECT a.org:80 HTTP/1.1\r\nHost: a.org:80\r\n\r\n");
}

static void bad_settings_are_explained_without_the_password(void **state)
{
	static const struct {
		const char *settings, *explanation;
	} rows[] = {
		{ "{}", "expected http://HOST:PORT" },
		{ "{'url': 'http://proxy'}", "give the port" },
		{ "{'url': 'https://proxy:1'}", "TLS and SOCKS" },
		{ "{'url': 'http://*.corp:1'}", "expected http://HOST:PORT" },
		{ "{'url': 'http://proxy:1/hunter2'}", "expected http://HOST:PORT" },
		{ "{'url': 'http://me:hunter2@proxy:1'}", "holds credentials" },
		{ "{'url': 'proxy:1', 'password': 'hunter2'}", "expected both" },
		{ "{'url': 'proxy:1', 'user': 'a:b', 'password': 'hunter2'}", "no colon" },
		{ "{'url': 'proxy:1', 'resolve': 'remote'}", "resolve" },
		{ "{'url': 'proxy:1', 'except': ['.corp']}", "except" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct proxy_settings settings;
		struct error err;

		assert_claim(rows[i].settings,
			     read_settings(rows[i].settings, &settings, &err) < 0);
		assert_error(rows[i].settings, &err, rows[i].explanation);
		assert_claim(rows[i].settings, !strstr(err.message, "hunter2"));
	}
}

static void a_reply_ends_at_its_head(void **state)
{
	static const struct {
		const char *claim, *head, *rest;
		int status;
	} rows[] = {
		{ "what follows is the server's", "HTTP/1.0 200 OK\r\n\r\n", "220 a\r\n\r\n", 200 },
		{ "a length is not obeyed", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n", "ab",
		  200 },
		{ "a refusal has its status", "HTTP/1.1 407 Who?\r\n\r\n", "", 407 },
		{ "half a head waits", "HTTP/1.1 200 OK\r\n\r", "", 0 },
		{ "another protocol fails at once", "SSH-2.0-", "", -1 },
		{ "blank lines are no reply", "\r\n\r\n", "", -1 },
		{ "status 0 is not a wait", "HTTP/1.1 000 OK\r\n\r\n", "", -1 },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char reply[128];
		size_t head,
			length = snprintf(reply, sizeof(reply), "%s%s", rows[i].head, rows[i].rest);

		assert_claim(rows[i].claim,
			     proxy_reply_status(reply, length, &head) == rows[i].status);
		assert_claim(rows[i].claim, head == strlen(rows[i].head));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_names_the_target_and_the_user),
		cmocka_unit_test(bad_settings_are_explained_without_the_password),
		cmocka_unit_test(a_reply_ends_at_its_head),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
