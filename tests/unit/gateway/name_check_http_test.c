#include "tests/unit/gateway/name_check_feed.h"

#define HOST "Host: " NAME "\r\n"
#define GET "GET / HTTP/1.1\r\n"
#define POST "POST / HTTP/1.1\r\n" HOST
#define GOOD GET HOST "\r\n"
#define BAD GET "Host: " OTHER "\r\n\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"

/* `passes` goes to the server. With a `reason`, no byte of `rest` does, and that is why. */
static const struct row {
	const char *claim, *passes, *rest, *reason;
} rows[] = {
	{ "a plain request", GOOD, "", NULL },
	{ "case, a dot and a port do not matter", GET "hOsT:\tAPI.Example.com.:80 \r\n\r\n", "",
	  NULL },
	{ "HTTP/1.0 with a Host", "GET / HTTP/1.0\r\n" HOST "\r\n", "", NULL },
	{ "any method", "VERSION-CONTROL / HTTP/1.1\r\n" HOST "\r\n", "", NULL },
	{ "OPTIONS *", "OPTIONS * HTTP/1.1\r\n" HOST "\r\n", "", NULL },
	{ "raw UTF-8", "GET /\xc3\xa9?{a} HTTP/1.1\r\n" HOST "X: \xc3\xa9\r\nY:\r\n\r\n", "",
	  NULL },
	{ "an absolute target", "GET http://" NAME ":80?a@b HTTP/1.1\r\n" HOST "\r\n", "", NULL },
	{ "blank lines between requests", "\r\n" GOOD "\r\n" GOOD, "", NULL },
	{ "a body is not read as a request", POST "Content-Length: 45\r\n\r\n" BAD GOOD, "", NULL },
	{ "an empty body", POST "Content-Length: 0 \r\n\r\n" GOOD, "", NULL },
	{ "chunks, extensions and trailers", CHUNKED "02D;a=b\r\n" BAD "\r\n0\r\nX: y\r\n\r\n" GOOD,
	  "", NULL },
	{ "a head waits until it is whole", GOOD, GET HOST, NULL },

	{ "another Host", "", BAD, "Host header is not" },
	{ "a pipelined request", GOOD, BAD, "Host header is not" },
	{ "after a body", POST "Content-Length: 2\r\n\r\nab", BAD, "Host header is not" },
	{ "after chunks", CHUNKED "2\r\nab\r\n0\r\n\r\n", BAD, "Host header is not" },
	{ "after Connection: close", GET HOST "Connection: close\r\n\r\n", BAD,
	  "Host header is not" },
	{ "a longer name", "", GET "Host: " NAME ".example.net\r\n\r\n", "Host header is not" },
	{ "a user in Host", "", GET "Host: " NAME ":80@" OTHER "\r\n\r\n", "Host header is not" },
	{ "a list in Host", "", GET "Host: " NAME ", " OTHER "\r\n\r\n", "Host header is not" },
	{ "an empty Host", "", GET "Host:\r\n\r\n", "Host header is not" },
	{ "no Host", "", "GET / HTTP/1.0\r\n\r\n", "no Host" },
	{ "no Host the second time", GOOD, GET "\r\n", "no Host" },
	{ "two Hosts", "", GET HOST HOST "\r\n", "two Host" },
	{ "a space before the colon", "", GET HOST "Host : " OTHER "\r\n\r\n", "malformed" },
	{ "a folded header", "", GET HOST " " OTHER "\r\n\r\n", "folded" },
	{ "a bare LF", "", GET HOST "X: y\nZ: z\r\n\r\n", "LF" },
	{ "a bare CR", "", GET HOST "X: y\rHost: " OTHER "\r\n\r\n", "control" },
	{ "another absolute target", "", "GET http://" OTHER "/ HTTP/1.1\r\n" HOST "\r\n", "URL" },
	{ "a user in the target", "", "GET ftp://" NAME "@" OTHER " HTTP/1.1\r\n" HOST "\r\n",
	  "URL" },
	{ "a target with no slash", "", "GET @" OTHER "/ HTTP/1.1\r\n" HOST "\r\n", "malformed" },
	{ "two spaces", "", "GET  / HTTP/1.1\r\n" HOST "\r\n", "malformed" },
	{ "tabs and lower case", "", "GET\t/\thttp/1.1\r\n" HOST "\r\n", "malformed" },
	{ "a leading space", "", " " GOOD, "malformed" },
	{ "HTTP/0.9", "", "GET http://" OTHER "/\r\n", "malformed" },
	{ "head in lower case", "", "head / HTTP/1.1\r\n" HOST "\r\n", "malformed" },
	{ "CONNECT", "", "CONNECT " OTHER ":443 HTTP/1.1\r\n" HOST "\r\n", "CONNECT" },
	{ "CONNECT to the same name", "", "CONNECT " NAME ":443 HTTP/1.1\r\n" HOST "\r\n",
	  "CONNECT" },
	{ "h2c with prior knowledge", "", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "HTTP/2" },

	{ "a length and chunks", "", POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
	  "ambiguous" },
	{ "two lengths", "", POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\n", "ambiguous" },
	{ "a signed length", "", POST "Content-Length: +1\r\n\r\n", "ambiguous" },
	{ "a length past 64 bits", "", POST "Content-Length: 18446744073709551617\r\n\r\n",
	  "malformed" },
	{ "another coding", "", POST "Transfer-Encoding: gzip, chunked\r\n\r\n", "ambiguous" },
	{ "an underscore", "", POST "Transfer_Encoding: chunked\r\n\r\n", "ambiguous" },
	{ "chunks in HTTP/1.0", "", "PUT / HTTP/1.0\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n",
	  "ambiguous" },
	{ "0x in a chunk size", CHUNKED, "0x2\r\nab\r\n", "ambiguous" },
	{ "a space after a chunk size", CHUNKED, "2 \r\nab\r\n", "ambiguous" },
	{ "a chunk size past 32 bits", CHUNKED, "100000000\r\n", "ambiguous" },
	{ "LF in a chunk extension", CHUNKED, "2;a\nb\r\nab\r\n", "LF" },
	{ "an open quote in a chunk extension", CHUNKED, "2;a=\"\r\nab\r\n", "ambiguous" },
	{ "a chunk longer than its size", CHUNKED "2\r\nab", "cd\r\n", "malformed" },
	{ "Host as a trailer", CHUNKED "0\r\n", "Host: " OTHER "\r\n\r\n", "trailer" },
};

static void check_row(const struct row *row, uint16_t port, size_t first, size_t step)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, port);
	char text[512];
	size_t length = snprintf(text, sizeof(text), "%s%s", row->passes, row->rest);
	enum name_check_status status = feed_split(check, text, length, first, step);

	assert_holds(row->claim, name_check_reason(check), row->reason ? row->reason : "");
	assert_claim(row->claim, status == (row->reason ? NAME_CHECK_REFUSED : NAME_CHECK_MORE));
	assert_claim(row->claim, name_check_protocol(check) == NAME_CHECK_HTTP);
	if (port == 80 || *row->passes)
		assert_claim(row->claim, name_check_cleared(check) == strlen(row->passes));
	else
		assert_claim(row->claim, name_check_cleared(check) < strcspn(text, "\r\n"));
}

static void requests_get_one_verdict_however_they_are_split(void **state)
{
	for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
		for (size_t first = 0; first <= strlen(row->passes) + strlen(row->rest); first++) {
			check_row(row, 80, first, first ? 512 : 1);
			check_row(row, 8080, first, first ? 512 : 1);
		}
}

static void the_claimed_name_is_safe_to_print(void **state)
{
	AUTO_CHECK struct name_check *plain = name_check_new(NAME, 80);
	AUTO_CHECK struct name_check *odd = name_check_new(NAME, 80);

	client_says(plain, GET "Host: Collect.Example.NET.:81\r\n");
	assert_string_equal(name_check_claimed_name(plain), OTHER);
	client_says(odd, GET "Host: a\x9b"
			     "2J\r\n");
	assert_string_equal(name_check_claimed_name(odd), "a\\x9b2J");
}

static void a_large_body_streams(void **state)
{
	AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);
	static const char head[] = POST "Content-Length: 5368709120\r\n\r\n";
	static char block[1 << 20];

	client_says(check, head);
	for (uint64_t i = 1; i <= 5120; i++) {
		assert_int_equal(name_check_feed(check, block, sizeof(block)), NAME_CHECK_MORE);
		assert_int_equal(name_check_cleared(check), strlen(head) + i * sizeof(block));
	}
	assert_int_equal(client_says(check, GOOD), NAME_CHECK_MORE);
	assert_int_equal(client_says(check, BAD), NAME_CHECK_REFUSED);
}

static void a_head_may_fill_the_limit_but_not_pass_it(void **state)
{
	static char head[NAME_CHECK_MAX_HELD + 2];

	for (int extra = 0; extra <= 1; extra++) {
		AUTO_CHECK struct name_check *check = name_check_new(NAME, 80);
		int padding = NAME_CHECK_MAX_HELD + extra - strlen(GOOD "X: \r\n");

		snprintf(head, sizeof(head), GET HOST "X: %0*d\r\n\r\n", padding, 0);
		assert_int_equal(client_says(check, head),
				 extra ? NAME_CHECK_REFUSED : NAME_CHECK_MORE);
		assert_int_equal(name_check_cleared(check), extra ? 0 : NAME_CHECK_MAX_HELD);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(requests_get_one_verdict_however_they_are_split),
		cmocka_unit_test(the_claimed_name_is_safe_to_print),
		cmocka_unit_test(a_large_body_streams),
		cmocka_unit_test(a_head_may_fill_the_limit_but_not_pass_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
