#include <sys/param.h>

#include "tests/unit/gateway/name_check_feed.h"

#define REQUEST(method) method " / HTTP/1.1\r\nHost: " NAME "\r\n"
#define GET REQUEST("GET") "\r\n"
#define HEAD REQUEST("HEAD") "\r\n"
#define UPGRADE(to) REQUEST("GET") "Connection: Upgrade\r\nUpgrade: " to "\r\n\r\n"
#define SOCKET UPGRADE("websocket")
#define BAD "GET / HTTP/1.1\r\nHost: " OTHER "\r\n\r\n"
#define FRAME "\x81\x02hi\r\n"

#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
#define SWITCH "HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
#define OK(length) "HTTP/1.1 200 OK\r\nContent-Length: " #length "\r\n\r\n"

_Static_assert(sizeof(SWITCH) - 1 == 67, "the rows below give this length");

/* The client sends `requests` and `early`, which is held; then the server sends `replies`. */
static const struct row {
	const char *claim, *requests, *early, *replies;
	enum name_check_status status;
	bool early_passes;
} rows[] = {
	{ "a WebSocket", SOCKET, FRAME, SWITCH FRAME, NAME_CHECK_DONE, true },
	{ "after other requests", GET GET SOCKET, FRAME, OK(2) "ab" OK(0) SWITCH, NAME_CHECK_DONE,
	  true },
	{ "after HEAD", HEAD SOCKET, FRAME, OK(67) SWITCH, NAME_CHECK_DONE, true },
	{ "after 304", GET SOCKET, FRAME, "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n" SWITCH,
	  NAME_CHECK_DONE, true },
	{ "after 100", SOCKET, FRAME, "HTTP/1.1 100 Continue\r\n\r\n" SWITCH, NAME_CHECK_DONE,
	  true },
	{ "with a body",
	  REQUEST("POST") "Upgrade: tcp\r\nConnection: Upgrade\r\nContent-Length: 2\r\n\r\n{}",
	  FRAME, SWITCH, NAME_CHECK_DONE, true },
	{ "no answer yet", GET SOCKET, BAD, OK(0), NAME_CHECK_MORE, false },
	{ "declined, then a good request", SOCKET, GET, OK(0), NAME_CHECK_MORE, true },
	{ "declined, then another host", SOCKET, BAD, OK(0), NAME_CHECK_REFUSED, false },
	{ "a body that reads as a 101", GET SOCKET, BAD, OK(67) SWITCH OK(0), NAME_CHECK_REFUSED,
	  false },
	{ "the same in chunks", GET SOCKET, BAD, CHUNKED "43\r\n" SWITCH, NAME_CHECK_MORE, false },
	{ "a 101 for an earlier request", GET SOCKET, BAD, SWITCH, NAME_CHECK_REFUSED, false },
	{ "unreadable replies grant nothing", SOCKET, BAD, "nonsense\r\n" SWITCH,
	  NAME_CHECK_REFUSED, false },
	{ "h2c, declined", UPGRADE("h2c"), GET, OK(0), NAME_CHECK_MORE, true },
	{ "h2c, accepted", UPGRADE("h2c"), FRAME, SWITCH, NAME_CHECK_REFUSED, false },
	{ "h2c among others", UPGRADE("websocket, H2C"), FRAME, SWITCH, NAME_CHECK_REFUSED, false },
	{ "TLS, accepted", UPGRADE("TLS/1.2"), FRAME, SWITCH, NAME_CHECK_REFUSED, false },
};

static void check_row(const struct row *row, size_t split, bool skips)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);
	size_t before = strlen(row->requests);

	client_says(check, row->requests);
	assert_claim(row->claim, client_says(check, row->early) == NAME_CHECK_MORE);
	assert_claim(row->claim, name_check_cleared(check) == before);
	assert_claim(row->claim, name_check_watches_server(check));

	name_check_feed_server(check, row->replies, split);
	if (skips) {
		size_t skipped = MIN(name_check_skippable(check), strlen(row->replies + split));

		name_check_skip_server(check, skipped);
		split += skipped;
	}
	assert_claim(row->claim, server_says(check, row->replies + split) == row->status);
	assert_claim(row->claim, name_check_cleared(check) ==
					 before + (row->early_passes ? strlen(row->early) : 0));
}

static void the_server_decides_an_upgrade(void **state)
{
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
		for (size_t split = 0; split <= strlen(row->replies); split++) {
			check_row(row, split, false);
			check_row(row, split, true);
		}
}

static void only_the_inside_of_a_body_can_be_skipped(void **state)
{
	static const struct {
		const char *claim, *replies;
		uint64_t skippable;
	} parts[] = {
		{ "not in a head", "HTTP/1.1 200 OK\r\nContent-Length: 99", 0 },
		{ "all of a body but its last byte", OK(99) "abc", 95 },
		{ "not after it", OK(2) "ab", 0 },
		{ "not in a chunk's size", CHUNKED "ff", 0 },
		{ "in a chunk", CHUNKED "ff\r\na", 253 },
		{ "not in the next one's size", CHUNKED "1\r\na\r\nff", 0 },
	};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);

		client_says(check, GET);
		server_says(check, parts[i].replies);
		assert_claim(parts[i].claim, name_check_skippable(check) == parts[i].skippable);
	}
}

static void a_101_that_nobody_asked_for_ends_nothing(void **state)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);

	client_says(check, GET);
	assert_int_equal(server_says(check, SWITCH), NAME_CHECK_MORE);
	assert_int_equal(client_says(check, SOCKET BAD), NAME_CHECK_REFUSED);
}

static void an_upgrade_works_after_many_requests(void **state)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);

	for (int i = 0; i < 3000; i++) {
		bool is_head = pick(2);

		client_says(check, is_head ? HEAD : GET);
		server_says(check, is_head ? OK(2) : OK(2) "ab");
	}
	client_says(check, SOCKET);
	assert_int_equal(server_says(check, SWITCH), NAME_CHECK_DONE);
}

static void what_waits_for_an_answer_is_bounded(void **state)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);
	static char flood[NAME_CHECK_MAX_HELD];

	client_says(check, SOCKET);
	assert_int_equal(name_check_feed(check, flood, sizeof(flood)), NAME_CHECK_REFUSED);
	assert_int_equal(name_check_cleared(check), strlen(SOCKET));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_server_decides_an_upgrade),
		cmocka_unit_test(only_the_inside_of_a_body_can_be_skipped),
		cmocka_unit_test(a_101_that_nobody_asked_for_ends_nothing),
		cmocka_unit_test(an_upgrade_works_after_many_requests),
		cmocka_unit_test(what_waits_for_an_answer_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
