#include "cli/client/reply.h"

#include "cli/client/event_stream.h"
#include "tests/unit/claims.h"

#define AUTO_REPLY CLEANUP(reply_release)

/* Feeds `text` in pieces, then the end of the connection. Returns the bytes that the reply took. */
static ssize_t feed(struct reply *reply, const char *text, size_t piece, struct error *err)
{
	size_t at = 0;

	reply_init(reply);
	while (!reply->complete) {
		ssize_t used = reply_feed(reply, text + at, strnlen(text + at, piece), err);

		if (used < 0)
			return -1;
		at += used;
	}
	return at;
}

static void reads_a_reply_however_it_is_split(void **state)
{
	static const struct {
		const char *claim, *text;
		int status;
		const char *body, *rest;
	} rows[] = {
		{ "a length", "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}x", 200, "{}", "x" },
		{ "chunks",
		  "HTTP/1.1 201 \r\nTransfer-Encoding: "
		  "chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
		  201, "{}", "" },
		{ "a body up to the end", "HTTP/1.1 200 OK\r\n\r\n{}", 200, "{}", "" },
		{ "an interim reply", "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 404 No\r\n\r\n{}", 404, "{}",
		  "" },
		{ "frames right behind an upgrade",
		  "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nframes", 101, "",
		  "frames" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		for (size_t piece = 1; piece <= strlen(rows[i].text); piece++) {
			AUTO_REPLY struct reply reply;
			struct error err;
			ssize_t used = feed(&reply, rows[i].text, piece, &err);

			assert_claim(rows[i].claim, used >= 0 && reply.status == rows[i].status);
			assert_same(rows[i].claim, rows[i].text + used, rows[i].rest);
			assert_int_equal(reply.body.length, strlen(rows[i].body));
			assert_memory_equal(buffer_data(&reply.body), rows[i].body,
					    reply.body.length);
		}
	}
}

static void turns_anything_else_into_an_error(void **state)
{
	static const struct {
		const char *claim, *text;
		enum error_code code;
		const char *message;
	} rows[] = {
		{ "the manager's own error",
		  "HTTP/1.1 404 No\r\n\r\n{\"error\":{\"code\":\"image_not_found\","
		  "\"message\":\"a\\u001b\",\"remedy\":\"b\"}}",
		  ERROR_IMAGE_NOT_FOUND, "a\\x1b; b" },
		{ "silence", "", ERROR_UNAVAILABLE, "closed the connection" },
		{ "a cut body", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}", ERROR_UNAVAILABLE,
		  "closed the connection" },
		{ "another protocol", "SSH-2.0-x\r\n", ERROR_INTERNAL, "not HTTP" },
		{ "a page", "HTTP/1.1 502 Bad\r\n\r\n<html>", ERROR_INTERNAL, "status 502" },
		{ "a failure with no error", "HTTP/1.1 500 Bad\r\n\r\n{}", ERROR_INTERNAL,
		  "status 500" },
		{ "a success with no object", "HTTP/1.1 200 OK\r\n\r\n[]", ERROR_INTERNAL,
		  "status 200" },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		AUTO_REPLY struct reply reply;
		struct error err;

		assert_claim(rows[i].claim, feed(&reply, rows[i].text, 7, &err) < 0 ||
						    !reply_document(&reply, &err));
		assert_claim(rows[i].claim, err.code == rows[i].code);
		assert_error(rows[i].claim, &err, rows[i].message);
	}
}

static void refuses_endless_headers(void **state)
{
	AUTO_REPLY struct reply reply;
	struct error err;
	size_t sent = 0;

	reply_init(&reply);
	assert_true(reply_feed(&reply, BYTES("HTTP/1.1 200 OK\r\n"), &err) > 0);
	while (sent < 2 * REPLY_MAX_HEAD && reply_feed(&reply, BYTES("A: b\r\n"), &err) > 0)
		sent += 6;
	assert_in_range(sent, REPLY_MAX_HEAD - 64, REPLY_MAX_HEAD);
}

static int add_up(json_t *event, void *sum, struct error *err)
{
	*(int64_t *)sum = *(int64_t *)sum * 10 + json_whole(event, "seq");
	return 0;
}

static void reads_events_however_they_are_split(void **state)
{
	static const char text[] =
		": hi\n\nid: 1\ndata: {\"seq\":1}\n\ndata:{\"seq\":2}\r\n\r\ndata: {";
	CLEANUP(buffer_release) struct buffer buffer = { 0 };
	struct error err;
	int64_t sum = 0;

	for (const char *at = text; *at; at++) {
		assert_int_equal(buffer_append(&buffer, at, 1, &err), 0);
		assert_int_equal(event_stream_parse(&buffer, add_up, &sum, &err), 0);
	}
	assert_int_equal(sum, 12);
	assert_int_equal(buffer_append(&buffer, "\n", 1, &err), 0);
	assert_int_equal(event_stream_parse(&buffer, add_up, &sum, &err), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_a_reply_however_it_is_split),
		cmocka_unit_test(turns_anything_else_into_an_error),
		cmocka_unit_test(refuses_endless_headers),
		cmocka_unit_test(reads_events_however_they_are_split),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
