#include "tests/unit/claims.h"

#include "runtime/api/front/conversation.h"
#include "runtime/base/text.h"

#define TOKEN "Authorization: Bearer abc\r\n"
#define DIGEST_OF_ABC "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define GET "GET /a HTTP/1.1\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n"

static struct conversation talk;

static void restart(void)
{
	conversation_release(&talk);
	conversation_start(&talk);
}

static void put(struct window *window, const char *text,
		void (*tell)(struct conversation *, size_t))
{
	for (; *text; text++) {
		assert_true(window_make_room(window) > 0);
		*window_tail(window) = *text;
		tell(&talk, 1);
	}
}

static void peer_says(const char *text)
{
	put(&talk.input, text, conversation_received);
}

static void manager_says(const char *text)
{
	put(&talk.output, text, conversation_replied);
}

static const char *manager_hears(void)
{
	static char text[WINDOW_SIZE + 1];
	size_t length = conversation_forwardable(&talk);

	snprintf(text, sizeof(text), "%.*s", (int)length, window_data(&talk.input));
	conversation_forwarded(&talk, length);
	return text;
}

static const char *peer_hears(void)
{
	static char text[WINDOW_SIZE + 1];
	size_t length = window_length(&talk.output);

	snprintf(text, sizeof(text), "%.*s", (int)length, window_data(&talk.output));
	window_drop(&talk.output, length);
	return text;
}

static void admit(const char *request)
{
	restart();
	peer_says(request);
	assert_int_equal(talk.phase, PHASE_ASKING);
	assert_string_equal(manager_hears(), "");
	conversation_approve(&talk);
}

static void only_the_token_is_digested(void **state)
{
	static const char *const requests[] = {
		GET TOKEN "\r\n",
		GET "authorization:bEARER   abc \r\n\r\n",
		"POST /healthz HTTP/1.1\r\n" TOKEN "\r\n",
	};

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		char digest[2 * FRONT_DIGEST_SIZE + 1];

		admit(requests[i]);
		text_hex(digest, talk.digest, sizeof(talk.digest));
		assert_same(requests[i], digest, DIGEST_OF_ABC);
		assert_same(requests[i], manager_hears(), requests[i]);
	}
}

static void some_requests_go_no_further(void **state)
{
	static const struct {
		const char *claim, *request, *reply;
	} rows[] = {
		{ "no token", GET "\r\n", "WWW-Authenticate: Bearer" },
		{ "another scheme", GET "Authorization: Basic abc\r\n\r\n", "no bearer token" },
		{ "an empty token", GET "Authorization: Bearer \r\n\r\n", "no bearer token" },
		{ "two tokens", GET TOKEN TOKEN "\r\n", "more than one" },
		{ "a token in the query", "GET /a?access_token=abc HTTP/1.1\r\n\r\n", " 401 " },
		{ "a token in a trailer",
		  GET "Transfer-Encoding: chunked\r\n\r\n0\r\n" TOKEN "\r\n", " 401 " },
		{ "a path through /healthz", "GET /healthz/../a HTTP/1.1\r\n\r\n", " 401 " },
		{ "no HTTP", "SSH-2.0\r\n", " 400 " },
		{ "a bad chunk", GET TOKEN "Transfer-Encoding: chunked\r\n\r\nx", " 400 " },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		restart();
		peer_says(rows[i].request);
		assert_claim(rows[i].claim, talk.phase == PHASE_CLOSING);
		assert_same(rows[i].claim, manager_hears(), "");
		assert_holds(rows[i].claim, peer_hears(), rows[i].reply);
	}
}

static void a_head_of_blanks_is_bounded_too(void **state)
{
	restart();
	for (size_t i = 0; i < WINDOW_SIZE / 2; i++)
		peer_says("\r\n");
	assert_holds("the reply", peer_hears(), " 413 ");
}

static void each_request_needs_its_own_token(void **state)
{
	admit(GET TOKEN "Content-Length: 4\r\n\r\nab");
	assert_string_equal(manager_hears(), GET TOKEN "Content-Length: 4\r\n\r\nab");
	peer_says("cd" GET "\r\n");
	assert_string_equal(manager_hears(), "cd");
	manager_says(OK "{}");
	assert_string_equal(peer_hears(), OK "{}");
	assert_string_equal(manager_hears(), "");
	conversation_next(&talk);
	assert_string_equal(manager_hears(), "");
	assert_holds("the second reply", peer_hears(), " 401 ");
}

static void a_health_check_forwards_nothing(void **state)
{
	admit("GET /healthz HTTP/1.1\r\nContent-Length: 1\r\n\r\nx" GET TOKEN "\r\n");
	assert_string_equal(manager_hears(), "");
	assert_holds("the reply", peer_hears(), "\"ok\"");
	conversation_next(&talk);
	conversation_approve(&talk);
	assert_string_equal(manager_hears(), GET TOKEN "\r\n");
}

static void the_reply_decides_what_follows(void **state)
{
	static const struct {
		const char *claim, *request, *reply;
		enum phase phase;
		const char *passed;
	} rows[] = {
		{ "half a reply", GET, OK "{", PHASE_RELAYING, "" },
		{ "a whole one", GET, OK "{}", PHASE_ANSWERED, "" },
		{ "a reply to HEAD", "HEAD /a HTTP/1.1\r\n", OK, PHASE_ANSWERED, "" },
		{ "100 is not the reply", GET, "HTTP/1.1 100 Continue\r\n\r\n", PHASE_RELAYING,
		  "" },
		{ "but one follows", GET, "HTTP/1.1 100 Continue\r\n\r\n" OK "{}", PHASE_ANSWERED,
		  "" },
		{ "chunks", GET, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
		  PHASE_ANSWERED, "" },
		{ "a client that asked to close", GET "Connection: close\r\n", OK "{}",
		  PHASE_CLOSING, "" },
		{ "a reply before the body's end", GET "Content-Length: 99\r\n", OK "{}",
		  PHASE_CLOSING, "" },
		{ "a declined upgrade opens nothing", GET "Connection: Upgrade\r\nUpgrade: x\r\n",
		  OK "{}", PHASE_ANSWERED, "" },
		{ "an accepted one does", GET "Connection: Upgrade\r\nUpgrade: x\r\n",
		  "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\n", PHASE_UPGRADED,
		  "more" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		char request[256];

		snprintf(request, sizeof(request), "%s" TOKEN "\r\nmore", rows[i].request);
		admit(request);
		manager_hears();
		manager_says(rows[i].reply);
		assert_claim(rows[i].claim, talk.phase == rows[i].phase);
		assert_same(rows[i].claim, manager_hears(), rows[i].passed);
	}
}

static void a_refusal_never_lands_inside_a_reply(void **state)
{
	struct error err;

	error_set(&err, ERROR_UNAVAILABLE, "stopping");
	admit(GET TOKEN "\r\n");
	manager_says(OK);
	conversation_refuse(&talk, &err);
	assert_string_equal(peer_hears(), OK);
}

static void only_what_the_manager_never_saw_gets_a_503(void **state)
{
	struct error err;

	error_set(&err, ERROR_UNAVAILABLE, "stopping");
	restart();
	peer_says(GET TOKEN "\r\n");
	conversation_refuse(&talk, &err);
	assert_true(text_starts_with(peer_hears(), "HTTP/1.1 503 "));
	admit(GET TOKEN "\r\n");
	conversation_refuse(&talk, &err);
	assert_true(text_starts_with(peer_hears(), "HTTP/1.1 502 "));
}

static void a_local_console_takes_only_loopback_names(void **state)
{
	static const struct {
		const char *header;
		bool is_taken;
	} rows[] = {
		{ "Host: 127.0.0.1:41545\r\n", true },
		{ "Host: LocalHost\r\n", true },
		{ "Host: [::1]:8080\r\n", true },
		{ "Host: example.net:41545\r\n", false },
		{ "Host: localhost.example.net\r\n", false },
		{ "Host: 127.0.0.1:1.example.net\r\n", false },
		{ "Host: localhost\r\nHost: example.net\r\n", false },
		{ "Accept: */*\r\n", false },
	};

	talk.is_local = true;
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		restart();
		peer_says(GET TOKEN);
		peer_says(rows[i].header);
		peer_says("\r\n");
		assert_claim(rows[i].header, (talk.phase == PHASE_ASKING) == rows[i].is_taken);
	}
	talk.is_local = false;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_token_is_digested),
		cmocka_unit_test(some_requests_go_no_further),
		cmocka_unit_test(a_head_of_blanks_is_bounded_too),
		cmocka_unit_test(each_request_needs_its_own_token),
		cmocka_unit_test(a_health_check_forwards_nothing),
		cmocka_unit_test(the_reply_decides_what_follows),
		cmocka_unit_test(a_refusal_never_lands_inside_a_reply),
		cmocka_unit_test(only_what_the_manager_never_saw_gets_a_503),
		cmocka_unit_test(a_local_console_takes_only_loopback_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
