#include "tests/unit/inspector/bench.h"

#define RULES "[{'host': 'a.example', 'methods': ['GET', 'HEAD', 'POST', 'WEBSOCKET']}]"
#define GET "GET / HTTP/1.1\r\n" HOST "\r\n"
#define HEAD "HEAD / HTTP/1.1\r\n" HOST "\r\n"
#define PUT "PUT / HTTP/1.1\r\n" HOST "\r\n"
#define POST "POST / HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n"
#define UPGRADE "GET / HTTP/1.1\r\n" HOST "Upgrade: websocket\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"
#define SWITCHED "HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"

static int setup(void **state)
{
	static struct bench bench;

	bench_open(&bench, RULES);
	*state = &bench;
	return 0;
}

static int teardown(void **state)
{
	bench_close(*state);
	return 0;
}

static void the_next_request_waits_for_the_last_byte_of_the_reply(void **state)
{
	static const struct {
		const char *claim, *request, *reply;
	} rows[] = {
		{ "counted", GET, OK "ab" },
		{ "chunked", GET,
		  "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n" },
		{ "to HEAD", HEAD, OK },
		{ "not modified", GET, "HTTP/1.1 304 Same\r\nContent-Length: 2\r\n\r\n" },
		{ "after interim ones", GET,
		  "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103 Hints\r\n\r\n" OK "ab" },
		{ "advertising h2", GET,
		  "HTTP/1.1 200 OK\r\nUpgrade: h2\r\nConnection: Upgrade\r\nContent-Length: "
		  "1\r\n\r\na" },
		{ "declining an upgrade", UPGRADE, OK "ab" },
	};
	struct bench bench;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		bench_open(&bench, RULES);
		client_says(&bench, rows[i].request);
		client_says(&bench, GET PUT);
		assert_same(rows[i].claim, server_got(&bench), rows[i].request);
		for (const char *at = rows[i].reply; *at; at++) {
			const char byte[] = { *at, '\0' };

			assert_same(rows[i].claim, server_got(&bench), "");
			server_says(&bench, byte);
			assert_same(rows[i].claim, client_got(&bench), byte);
		}
		assert_same(rows[i].claim, server_got(&bench), GET);
		server_says(&bench, OK "ab");
		assert_holds(rows[i].claim, client_got(&bench), OK "abHTTP/1.1 403");
		assert_same(rows[i].claim, server_got(&bench), "");
		bench_close(&bench);
	}
}

static void a_body_passes_as_it_comes_until_its_framing_breaks(void **state)
{
	client_says(*state, POST "4\r\nab");
	assert_string_equal(server_got(*state), POST "4\r\nab");
	client_says(*state, "cd\r\n0x0\r\n\r\n");
	assert_string_equal(server_got(*state), "cd\r\n");
	assert_holds("the client is told", client_got(*state), "403");
}

static void a_refusal_never_lands_inside_a_reply(void **state)
{
	client_says(*state, POST);
	server_says(*state, OK "a");
	client_says(*state, "zz\r\n");
	assert_string_equal(client_got(*state), OK "a");
}

static void frames_pass_only_once_the_server_has_switched(void **state)
{
	client_says(*state, UPGRADE "\x81\x01x");
	assert_string_equal(server_got(*state), UPGRADE);
	server_says(*state, SWITCHED "\x81\x01y");
	assert_string_equal(server_got(*state), "\x81\x01x");
	assert_string_equal(client_got(*state), SWITCHED "\x81\x01y");
}

static void a_switch_that_was_not_permitted_opens_no_tunnel(void **state)
{
	client_says(*state, GET PUT);
	server_says(*state, SWITCHED);
	assert_string_equal(server_got(*state), GET);
	assert_string_equal(client_got(*state), "");
}

static void a_reply_that_cannot_be_followed_is_the_last(void **state)
{
	client_says(*state, GET GET);
	server_says(*state, "ICY 200 OK\r\n\r\n");
	assert_string_equal(client_got(*state), "ICY 200 OK\r\n\r\n");
	assert_string_equal(server_got(*state), GET);
}

static void a_reply_that_nobody_asked_for_ends_the_connection(void **state)
{
	server_says(*state, "HTTP/1.1 408 Timeout\r\n\r\n");
	client_says(*state, GET);
	assert_string_equal(client_got(*state), "");
	assert_string_equal(server_got(*state), "");
}

static void without_a_server_the_reply_is_a_502(void **state)
{
	struct bench *bench = *state;

	bench->dialogue.outage = "expired";
	client_says(bench, GET);
	assert_holds("why", client_got(bench), "502 sessiond cannot reach a.example:443: expired");
	assert_string_equal(server_got(bench), "");
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_next_request_waits_for_the_last_byte_of_the_reply),
		ON_BENCH(a_body_passes_as_it_comes_until_its_framing_breaks),
		ON_BENCH(a_refusal_never_lands_inside_a_reply),
		ON_BENCH(frames_pass_only_once_the_server_has_switched),
		ON_BENCH(a_switch_that_was_not_permitted_opens_no_tunnel),
		ON_BENCH(a_reply_that_cannot_be_followed_is_the_last),
		ON_BENCH(a_reply_that_nobody_asked_for_ends_the_connection),
		ON_BENCH(without_a_server_the_reply_is_a_502),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
