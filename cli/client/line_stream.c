#include "cli/client/line_stream.h"

#include <string.h>

#include "cli/client/exchange.h"

json_t *line_stream_next(struct exchange *exchange, struct error *err)
{
	struct buffer *text = &exchange->reply.body;
	const char *end;

	while (!(end = memchr(buffer_data(text), '\n', text->length))) {
		if (exchange->reply.complete) {
			error_set(err, ERROR_UNAVAILABLE, "the manager's reply ended early");
			return NULL;
		}
		if (exchange_receive(exchange, err) < 0)
			return NULL;
	}

	size_t length = end - buffer_data(text);
	json_t *line = json_parse_object(buffer_data(text), length, err);

	buffer_consume(text, length + 1);
	if (!line)
		error_prefix(err, "the manager sent a broken line");
	return line;
}

json_t *line_stream_follow(const struct client *client, const struct url *url, const json_t *body,
			   const char *key, client_visitor *visit, void *context, struct error *err)
{
	struct request request = { "POST", url, "Accept: application/x-ndjson\r\n", body };
	AUTO_EXCHANGE struct exchange *exchange = exchange_begin(client, &request, err);

	while (exchange && !exchange_is_over(exchange))
		if (exchange_receive(exchange, err) < 0)
			return NULL;

	/* A job that ends before its first line gets an ordinary reply. */
	if (!exchange || exchange->reply.status != 200)
		return exchange ? exchange_finish(exchange, err) : NULL;
	for (;;) {
		AUTO_JSON json_t *line = line_stream_next(exchange, err);
		const char *type = json_text(line, "type", "");

		if (strcmp(type, "done") == 0 && json_is_object(json_object_get(line, key)))
			return json_incref(json_object_get(line, key));
		if (strcmp(type, "error") == 0) {
			json_to_error(line, err);
			return NULL;
		}
		if (!line || visit(line, context, err) < 0)
			return NULL;
	}
}
