#include "cli/client/event_stream.h"

#include <string.h>

int event_stream_parse(struct buffer *text, client_visitor *visit, void *context, struct error *err)
{
	static const char field[] = "data:";
	const size_t skip = sizeof(field) - 1;

	for (;;) {
		const char *line = buffer_data(text);
		const char *end = memchr(line, '\n', text->length);
		if (!end)
			return 0;

		size_t length = end - line;
		buffer_consume(text, length + 1);
		if (length < skip || memcmp(line, field, skip) != 0)
			continue;

		AUTO_JSON json_t *event = json_parse_object(line + skip, length - skip, err);
		if (!event)
			return error_prefix(err, "the manager sent a broken event");
		if (visit(event, context, err) < 0)
			return -1;
	}
}

struct exchange *event_stream_open(const struct client *client, const struct url *url,
				   struct error *err)
{
	struct request request = {
		.method = "GET",
		.url = url,
		.headers = "Accept: text/event-stream\r\n",
	};

	return exchange_open(client, &request, 200, err);
}

int event_stream_follow(const struct client *client, const struct url *url, client_visitor *visit,
			void *context, struct error *err)
{
	AUTO_EXCHANGE struct exchange *exchange = event_stream_open(client, url, err);

	if (!exchange)
		return -1;
	for (;;) {
		if (event_stream_parse(&exchange->reply.body, visit, context, err) < 0)
			return -1;
		if (exchange->reply.complete)
			return 0;
		if (exchange_receive(exchange, err) < 0)
			return -1;
	}
}
