#include "cli/client/exchange.h"

#include <poll.h>
#include <string.h>

#define READ_SIZE ((size_t)16 * 1024)

static int connect_to(const struct client *client, struct transport *transport, struct error *err)
{
	if (transport_open(transport, client->root, err) == 0)
		return 0;
	if (!client->start_manager || !transport_is_absent(err) ||
	    client->start_manager(client->root, err) < 0)
		return -1;
	return transport_open(transport, client->root, err);
}

static char *format_request(const struct request *request)
{
	AUTO_FREE char *body = NULL;
	char body_headers[80] = "";
	char *text;

	if (request->body) {
		body = json_dumps(request->body, JSON_COMPACT);
		if (!body)
			return NULL;
		snprintf(body_headers, sizeof(body_headers),
			 "Content-Type: application/json\r\nContent-Length: %zu\r\n", strlen(body));
	}
	if (asprintf(&text,
		     "%s %s HTTP/1.1\r\nHost: localhost\r\nUser-Agent: sessionctl/" VERSION
		     "\r\n%s%s\r\n%s",
		     request->method, request->url->text, request->headers ? request->headers : "",
		     body_headers, body ? body : "") < 0)
		return NULL;
	return text;
}

struct exchange *exchange_begin(const struct client *client, const struct request *request,
				struct error *err)
{
	if (request->url->too_long) {
		error_set(err, ERROR_TOO_LARGE, "the names and labels given are over %zu bytes",
			  sizeof(request->url->text));
		return NULL;
	}

	AUTO_FREE char *text = format_request(request);
	AUTO_EXCHANGE struct exchange *exchange = text ? calloc(1, sizeof(*exchange)) : NULL;
	if (!exchange) {
		error_sys(err, "cannot build the request");
		return NULL;
	}
	reply_init(&exchange->reply);
	if (connect_to(client, &exchange->transport, err) < 0 ||
	    exchange_send(exchange, text, strlen(text), err) < 0)
		return NULL;
	return take_ptr(&exchange);
}

void exchange_free(struct exchange **exchange)
{
	if (!*exchange)
		return;
	transport_close(&(*exchange)->transport);
	reply_release(&(*exchange)->reply);
	buffer_release(&(*exchange)->unparsed);
	free(take_ptr(exchange));
}

int exchange_send(struct exchange *exchange, const void *data, size_t length, struct error *err)
{
	const char *next = data;

	while (length > 0 && !exchange_is_over(exchange)) {
		ssize_t n = transport_send(&exchange->transport, next, length);

		if (n >= 0) {
			next += n;
			length -= n;
		} else if (errno != EAGAIN ||
			   transport_wait(&exchange->transport, POLLIN | POLLOUT) != POLLOUT) {
			if (exchange_receive(exchange, err) < 0)
				return -1;
		}
	}
	return 0;
}

int exchange_receive(struct exchange *exchange, struct error *err)
{
	char data[READ_SIZE];
	ssize_t n;

	while ((n = transport_receive(&exchange->transport, data, sizeof(data))) < 0) {
		if (errno != EAGAIN)
			return error_sys(err, "cannot read the manager's reply");
		transport_wait(&exchange->transport, POLLIN);
	}

	ssize_t used = reply_feed(&exchange->reply, data, n, err);
	if (used < 0)
		return -1;
	return buffer_append(&exchange->unparsed, data + used, n - used, err);
}

json_t *exchange_finish(struct exchange *exchange, struct error *err)
{
	while (!exchange->reply.complete)
		if (exchange_receive(exchange, err) < 0)
			return NULL;
	return reply_document(&exchange->reply, err);
}

int exchange_expect(struct exchange *exchange, int status, struct error *err)
{
	while (!exchange_is_over(exchange))
		if (exchange_receive(exchange, err) < 0)
			return -1;
	if (exchange->reply.status == status)
		return 0;

	AUTO_JSON json_t *document = exchange_finish(exchange, err);
	if (!document)
		return -1;
	return error_set(err, ERROR_INTERNAL, "the manager sent HTTP status %d in place of %d",
			 exchange->reply.status, status);
}
