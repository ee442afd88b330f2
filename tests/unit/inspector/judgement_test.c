#include "tests/unit/inspector/bench.h"

#define READ_ONLY "[{'host': 'a.example', 'methods': ['GET']}]"
#define VENDORS "[{'host': 'a.example', 'paths': ['/v1/*']}]"
#define SOCKETS "[{'host': 'a.example', 'methods': ['WEBSOCKET']}]"
#define TWO_RULES                                                                                  \
	"[{'host': 'a.example', 'methods': ['GET'], 'paths': ['/read']},"                          \
	" {'host': 'a.example', 'methods': ['POST'], 'paths': ['/write']}]"

#define REQUEST(line, headers) line " HTTP/1.1\r\n" HOST headers "\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n"

static void permitted_requests_arrive_as_they_were_checked(void **state)
{
	static const struct {
		const char *claim, *rules, *sent, *arrives;
	} rows[] = {
		{ "without paths, any spelling is kept", READ_ONLY, REQUEST("GET //a/../%zz;b", ""),
		  REQUEST("GET //a/../%zz;b", "") },
		{ "with paths, only the path is normalized", VENDORS,
		  REQUEST("GET //x/../%761/a?/../b", ""), REQUEST("GET /v1/a?/../b", "") },
		{ "an absolute URL becomes a path", READ_ONLY,
		  REQUEST("GET https://a.example:443?q", ""), REQUEST("GET /?q", "") },
		{ "an empty body is none", READ_ONLY, REQUEST("GET /", "Content-Length: 00\r\n"),
		  REQUEST("GET /", "Content-Length: 00\r\n") },
		{ "chunks and trailers are kept", TWO_RULES,
		  REQUEST("POST /write", CHUNKED) "1;a\r\nx\r\n0\r\nA: b\r\n\r\n",
		  REQUEST("POST /write", CHUNKED) "1;a\r\nx\r\n0\r\nA: b\r\n\r\n" },
		{ "empty lines before a request are dropped", READ_ONLY,
		  "\r\n\r\n" REQUEST("GET /", ""), REQUEST("GET /", "") },
		{ "an offer of h2c is dropped", NULL, REQUEST("GET /", "Upgrade: h2c\r\n"),
		  REQUEST("GET /", "") },
		{ "so is a list that hides it", READ_ONLY,
		  REQUEST("GET /", "Upgrade: websocket, h2c\r\n"), REQUEST("GET /", "") },
		{ "so is a second offer", SOCKETS,
		  REQUEST("GET /", "Upgrade: websocket\r\nUpgrade: h2c\r\n"),
		  REQUEST("GET /", "Upgrade: websocket\r\n") },
		{ "a parameter may resemble an override", READ_ONLY,
		  REQUEST("GET /?pay_method=a&b=_method", ""),
		  REQUEST("GET /?pay_method=a&b=_method", "") },
		{ "without rules a GET may have a body", NULL,
		  REQUEST("GET /", "Content-Length: 1\r\n") "x",
		  REQUEST("GET /", "Content-Length: 1\r\n") "x" },
	};
	struct bench bench;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		bench_open(&bench, rows[i].rules);
		for (const char *byte = rows[i].sent; *byte; byte++)
			client_says(&bench, (char[]){ *byte, '\0' });
		assert_same(rows[i].claim, bench.refusal, "");
		assert_same(rows[i].claim, server_got(&bench), rows[i].arrives);
		bench_close(&bench);
	}
}

static void nothing_of_a_refused_request_arrives(void **state)
{
	static const struct {
		const char *claim, *rules, *sent, *reason;
	} rows[] = {
		{ "another method", READ_ONLY, REQUEST("PUT /a?key", ""),
		  "PUT /a is not permitted" },
		{ "a method's case matters", READ_ONLY, REQUEST("get /", ""), "get / is not" },
		{ "rules are not mixed", TWO_RULES, REQUEST("POST /read", ""),
		  "POST /read is not" },
		{ "a way up", VENDORS, REQUEST("GET /v1/%2e%2e/admin", ""), "GET /admin is not" },
		{ "an ambiguous path", VENDORS, REQUEST("GET /v1/..;/admin", ""), "ambiguous" },
		{ "the whole server", VENDORS, REQUEST("OPTIONS *", ""), "start with a slash" },
		{ "a counted body on GET", READ_ONLY, REQUEST("GET /", "Content-Length: 1\r\n") "x",
		  "a body on GET" },
		{ "a chunked one", READ_ONLY, REQUEST("GET /", CHUNKED), "a body on GET" },
		{ "one behind a decoy", READ_ONLY,
		  REQUEST("GET /", "Content.Length: 0\r\nContent-Length: 1\r\n"), "a body on GET" },
		{ "one that could hide another path", VENDORS,
		  REQUEST("GET /v1/a", "Content-Length: 40\r\n"), "a body on GET" },
		{ "two lengths", VENDORS, REQUEST("PUT /v1/a", "Content-Length: 1\r\n" CHUNKED),
		  "ambiguous" },
		{ "a length that a proxy would drop", VENDORS,
		  REQUEST("PUT /v1/a", "Connection: a\r\nConnection: b, Content-Length\r\n"),
		  "drop content-length" },
		{ "GET is not a WebSocket", READ_ONLY, REQUEST("GET /", "Upgrade: WebSocket\r\n"),
		  "WEBSOCKET / is not" },
		{ "a WebSocket is not GET", SOCKETS, REQUEST("GET /", ""), "GET / is not" },
		{ "nor a method", SOCKETS, REQUEST("WEBSOCKET /", ""), "not an HTTP method" },
		{ "an overriding header", READ_ONLY,
		  REQUEST("GET /", "x_HTTP_method_override: PUT\r\n"), "x-http-method-override" },
		{ "the same as PHP reads it", READ_ONLY,
		  REQUEST("GET /", "X.HTTP.Method.Override: PUT\r\n"), "x-http-method-override" },
		{ "an overriding path", VENDORS, REQUEST("GET /v1/a", "X-Original-URL: /admin\r\n"),
		  "x-original-url" },
		{ "an overriding parameter", READ_ONLY, REQUEST("GET /?a;+%5fMETHOD[]=PUT", ""),
		  "a method in the query" },
		{ "another host", NULL, "GET / HTTP/1.1\r\nHost: b.example\r\n\r\n",
		  "Host header" },
		{ "no host", NULL, "GET / HTTP/1.0\r\n\r\n", "no Host" },
		{ "another host in the URL", NULL, REQUEST("GET https://a.example@b.example/", ""),
		  "URL" },
		{ "another host by proxy", NULL, REQUEST("GET /", "Forwarded: host=b.example\r\n"),
		  "forwarded" },
		{ "another port", NULL, "GET / HTTP/1.1\r\nHost: a.example:4430\r\n\r\n",
		  "another port" },
		{ "another port in the URL", NULL, REQUEST("GET https://a.example:44/", ""),
		  "another port" },
		{ "a tunnel", NULL, REQUEST("CONNECT a.example:443", ""), "CONNECT" },
		{ "another protocol", READ_ONLY, "\x16\x03\x01", "only HTTP/1" },
	};
	struct bench bench;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		bench_open(&bench, rows[i].rules);
		client_says(&bench, rows[i].sent);
		client_says(&bench, REQUEST("GET /v1/a", ""));
		assert_holds(rows[i].claim, bench.refusal, rows[i].reason);
		assert_holds(rows[i].claim, client_got(&bench), "HTTP/1.1 403 sessiond refused");
		assert_same(rows[i].claim, server_got(&bench), "");
		bench_close(&bench);
	}
}

static void a_head_is_bounded(void **state)
{
	static const struct {
		const char *repeated, *end, *reason;
		int times;
	} rows[] = {
		{ "A: b\r\n", "\r\n", "more than 256 headers", 256 },
		{ "abcdefgh", "", "longer than 64 KiB", 8192 },
	};
	struct bench bench;

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		bench_open(&bench, NULL);
		client_says(&bench, "GET / HTTP/1.1\r\n" HOST);
		for (int n = 0; n < rows[i].times; n++)
			client_says(&bench, rows[i].repeated);
		client_says(&bench, rows[i].end);
		assert_holds(rows[i].repeated, bench.refusal, rows[i].reason);
		assert_string_equal(server_got(&bench), "");
		bench_close(&bench);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(permitted_requests_arrive_as_they_were_checked),
		cmocka_unit_test(nothing_of_a_refused_request_arrives),
		cmocka_unit_test(a_head_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
