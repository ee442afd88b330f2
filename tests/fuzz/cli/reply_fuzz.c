/* A reply means the same whether it comes whole or byte by byte, and its body is safe to parse. */
#include <stdint.h>
#include <string.h>

#include "cli/client/event_stream.h"
#include "cli/client/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
		if ((size_t)used > length)
			abort();
		at += used;
	}
	return at;
}

static int accept_event(json_t *event, void *context, struct error *err)
{
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size > REPLY_MAX_HEAD)
		return 0;

	CLEANUP(reply_release) struct reply whole, split;
	ssize_t used_whole = feed(&whole, (const char *)data, size, size);
	ssize_t used_split = feed(&split, (const char *)data, size, 1);
	struct error err;

	if (used_whole < 0 || used_split < 0)
		return 0;
	if (used_whole != used_split || whole.status != split.status ||
	    whole.body.length != split.body.length ||
	    memcmp(buffer_data(&whole.body), buffer_data(&split.body), whole.body.length) != 0)
		abort();
	json_decref(reply_document(&whole, &err));
	if (event_stream_parse(&whole.body, accept_event, NULL, &err) == 0 &&
	    memchr(buffer_data(&whole.body), '\n', whole.body.length))
		abort();
	return 0;
}
