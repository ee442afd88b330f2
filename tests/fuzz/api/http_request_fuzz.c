/* A request reads the same whole as a byte at a time. */
#include "tests/fuzz/target.h"

#include <event2/buffer.h>

#include "runtime/api/http_parser.h"

struct reading {
	struct http_parser parser;
	struct evbuffer *body;
	ssize_t used;
};

static void release(struct reading *reading)
{
	http_parser_release(&reading->parser);
	evbuffer_free(reading->body);
}

static void read_request(struct reading *reading, const char *text, size_t size, size_t piece)
{
	struct error err;

	*reading = (struct reading){ .body = evbuffer_new() };
	REQUIRE(http_parser_reset(&reading->parser, reading->body, &err) == 0);
	for (size_t at = 0; at < size; at += piece) {
		ssize_t used = http_parser_feed(&reading->parser, text + at, piece, &err);

		if (used < 0) {
			require_refusal(&err);
			reading->used = -1;
			return;
		}
		REQUIRE((size_t)used <= piece);
		reading->used += used;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(release) struct reading whole, split;

	read_request(&whole, (const char *)data, size, size);
	read_request(&split, (const char *)data, size, 1);
	REQUIRE(whole.used == split.used);
	if (whole.used < 0 || whole.parser.progress == HTTP_IN_HEAD)
		return 0;

	const struct http_head *head = &whole.parser.head;
	REQUIRE(whole.parser.progress == split.parser.progress);
	REQUIRE(json_equal(head->target, split.parser.head.target));
	REQUIRE(json_equal(head->headers, split.parser.head.headers));
	REQUIRE(strlen(json_string_value(head->target)) == json_string_length(head->target));
	REQUIRE(evbuffer_get_length(whole.body) == evbuffer_get_length(split.body));
	REQUIRE(!http_header_has(head, "accept", "a,b"));
	return 0;
}
