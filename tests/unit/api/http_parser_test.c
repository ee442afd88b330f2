#include "tests/unit/claims.h"

#include <event2/buffer.h>
#include <sys/param.h>

#include "runtime/api/http_parser.h"

#define POST "POST / HTTP/1.1\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"

struct reading {
	struct http_parser parser;
	struct evbuffer *body;
	struct error err;
	ssize_t used;
};

static void release(struct reading *reading)
{
	http_parser_release(&reading->parser);
	evbuffer_free(reading->body);
}

static void read_in_pieces(struct reading *reading, const char *text, size_t piece)
{
	*reading = (struct reading){ .body = evbuffer_new() };
	assert_int_equal(http_parser_reset(&reading->parser, reading->body, &reading->err), 0);
	for (size_t at = 0, length = strlen(text); at < length && reading->used >= 0; at += piece) {
		ssize_t used = http_parser_feed(&reading->parser, text + at,
						MIN(piece, length - at), &reading->err);

		reading->used = used < 0 ? -1 : reading->used + used;
	}
}

static void a_request_ends_in_the_same_place_however_it_is_split(void **state)
{
	static const struct {
		const char *claim, *request, *rest, *body;
	} rows[] = {
		{ "no body", "GET / HTTP/1.1\r\n\r\n", "GET /next", "" },
		{ "a length", POST "Content-Length: 3\r\n\r\nabc", "def", "abc" },
		{ "chunks", CHUNKED "2\r\nab\r\n1;x=y\r\nc\r\n0\r\n\r\n", "GET", "abc" },
		{ "trailers", CHUNKED "1\r\na\r\n0\r\nX: y\r\n\r\n", "GET", "a" },
		{ "an upgrade's body comes before its stream",
		  POST "Connection: Upgrade\r\nUpgrade: x\r\nContent-Length: 2\r\n\r\n{}", "\1\2",
		  "{}" },
		{ "a blank line may come first", "\r\nGET / HTTP/1.1\r\n\r\n", "", "" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char text[256];
		size_t length = snprintf(text, sizeof(text), "%s%s", rows[i].request, rows[i].rest);

		for (size_t piece = 1; piece <= length; piece++) {
			CLEANUP(release) struct reading reading;

			read_in_pieces(&reading, text, piece);
			assert_claim(rows[i].claim, reading.parser.progress == HTTP_COMPLETE);
			assert_claim(rows[i].claim,
				     (size_t)reading.used == strlen(rows[i].request));
			evbuffer_add(reading.body, "", 1);
			assert_same(rows[i].claim, (char *)evbuffer_pullup(reading.body, -1),
				    rows[i].body);
		}
	}
}

static void doubtful_framing_is_refused(void **state)
{
	static const struct {
		const char *claim, *text;
	} rows[] = {
		{ "two lengths", POST "Content-Length: 1\r\nContent-Length: 2\r\n\r\n" },
		{ "a length and chunks",
		  POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n" },
		{ "a coding after chunked", POST "Transfer-Encoding: chunked, gzip\r\n\r\nx" },
		{ "a negative length", POST "Content-Length: -1\r\n\r\n" },
		{ "a length past 64 bits", POST "Content-Length: 99999999999999999999\r\n\r\n" },
		{ "a space before the colon", POST "Content-Length : 1\r\n\r\n" },
		{ "a chunk with no size", CHUNKED "x\r\n" },
		{ "a chunk longer than it says", CHUNKED "1\r\nab\r\n0\r\n\r\n" },
		{ "HTTP/2", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" },
		{ "HTTP/0.9", "GET /\r\n\r\n" },
		{ "TLS", "\x16\x03\x01" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		CLEANUP(release) struct reading reading;

		read_in_pieces(&reading, rows[i].text, 1000);
		assert_claim(rows[i].claim, reading.used < 0 && reading.err.code == ERROR_INVALID);
	}
}

static void headers_are_found_whatever_their_spelling(void **state)
{
	CLEANUP(release) struct reading reading;
	const struct http_head *head = &reading.parser.head;

	read_in_pieces(&reading,
		       POST "ACCEPT:  a/b;q=1 \r\nEmpty:\r\naccept: C/d\r\n"
			    "Transfer-Encoding: chunked\r\n\r\n0\r\nAuthorization: late\r\n\r\n",
		       1);
	assert_string_equal(http_header(head, "accept"), "a/b;q=1, C/d");
	assert_string_equal(http_header(head, "empty"), "");
	assert_string_equal(http_header(head, "authorization"), "");
	assert_true(http_header_has(head, "accept", "a/b"));
	assert_true(http_header_has(head, "accept", "c/d"));
	assert_false(http_header_has(head, "accept", "c"));
}

static enum error_code read_with_headers(size_t count, int value_length)
{
	static char text[2 * HTTP_MAX_HEAD];
	CLEANUP(release) struct reading reading;
	char *end = stpcpy(text, POST);

	for (size_t i = 0; i < count; i++)
		end += sprintf(end, "h%zu: %0*d\r\n", i, value_length, 0);
	memcpy(end, "\r\n", 3);
	read_in_pieces(&reading, text, 1000);
	return reading.used < 0 ? reading.err.code : ERROR_CODE_COUNT;
}

static void a_head_is_bounded(void **state)
{
	assert_int_equal(read_with_headers(HTTP_MAX_HEADERS, 1), ERROR_CODE_COUNT);
	assert_int_equal(read_with_headers(HTTP_MAX_HEADERS + 1, 1), ERROR_TOO_LARGE);
	assert_int_equal(read_with_headers(1, HTTP_MAX_HEAD - 100), ERROR_CODE_COUNT);
	assert_int_equal(read_with_headers(1, HTTP_MAX_HEAD), ERROR_TOO_LARGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_ends_in_the_same_place_however_it_is_split),
		cmocka_unit_test(doubtful_framing_is_refused),
		cmocka_unit_test(headers_are_found_whatever_their_spelling),
		cmocka_unit_test(a_head_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
