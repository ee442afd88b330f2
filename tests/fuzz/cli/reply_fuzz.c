/* A reply means the same whether it comes whole or byte by byte, and its body is safe to parse. */
#include "cli/client/event_stream.h"
#include "cli/client/exchange.h"
#include "cli/client/line_stream.h"
#include "tests/fuzz/target.h"

static ssize_t feed(struct reply *reply, const char *data, size_t size, size_t piece)
{
	struct error err;
	size_t at = 0;

	reply_init(reply);
	while (!reply->complete) {
		size_t length = size - at < piece ? size - at : piece;
		ssize_t used = reply_feed(reply, data + at, length, &err);

		if (used < 0)
			return -1;
		REQUIRE((size_t)used <= length);
		at += used;
	}
	return at;
}

static int accept_event(json_t *event, void *context, struct error *err)
{
	return 0;
}

/* The reply is complete, so nothing is read from the connection. */
static void read_lines(struct exchange *exchange)
{
	for (;;) {
		size_t before = exchange->reply.body.length;
		struct error err;
		AUTO_JSON json_t *line = line_stream_next(exchange, &err);

		if (!line) {
			require_printable(err.message);
			return;
		}
		REQUIRE(json_is_object(line) && exchange->reply.body.length < before);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > REPLY_MAX_HEAD)
		return 0;

	CLEANUP(reply_release) struct reply whole, split;
	ssize_t used_whole = feed(&whole, (const char *)data, size, size);
	ssize_t used_split = feed(&split, (const char *)data, size, 1);
	struct error err;

	REQUIRE(used_whole == used_split);
	if (used_whole < 0)
		return 0;
	REQUIRE(whole.status == split.status && whole.body.length == split.body.length);
	REQUIRE(memcmp(buffer_data(&whole.body), buffer_data(&split.body), whole.body.length) == 0);

	AUTO_JSON json_t *document = reply_document(&whole, &err);
	if (!document) {
		require_printable(err.message);
		require_printable(err.remedy);
	}
	if (event_stream_parse(&whole.body, accept_event, NULL, &err) == 0)
		REQUIRE(!memchr(buffer_data(&whole.body), '\n', whole.body.length));

	struct exchange exchange = { .reply = split };
	read_lines(&exchange);
	split = exchange.reply;
	return 0;
}
