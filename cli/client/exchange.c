#include "cli/client/exchange.h"

#include <poll.h>
#include <string.h>

#define READ_SIZE (4 * TRANSPORT_LEAST_RECEIVE)

static int connect_to(const struct client *client, struct transport *transport, struct error *err)
{
	if (client->remote)
		return transport_open_remote(transport, client->remote, err);
	if (transport_open(transport, client->root, err) == 0)
		return 0;
	if (!client->start_manager || !transport_is_absent(err) ||
	    client->start_manager(client->root, err) < 0)
		return -1;
	return transport_open(transport, client->root, err);
}

static void print_head(FILE *out, const struct client *client, const struct request *request)
{
	const struct remote *remote = client->remote;

	fprintf(out, "%s %s%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: sessionctl/" VERSION "\r\n%s",
		request->method, remote ? remote->prefix : "", request->url->text,
		remote ? remote->authority : "localhost", request->headers ? request->headers : "");
	if (remote)
		fprintf(out, "Authorization: Bearer %s\r\n", remote->token);
	if (client->idempotency_key && request->body)
		fprintf(out, "Idempotency-Key: %s\r\n", client->idempotency_key);
}

static char *format_request(const struct client *client, const struct request *request)
{
	AUTO_FREE char *body = request->body ? json_dumps(request->body, JSON_COMPACT) : NULL;
	AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = body || !request->body ? open_memstream(&text, &length) : NULL;

	if (!out)
		return NULL;
	print_head(out, client, request);
	if (body)
		fprintf(out, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
			strlen(body));
	fprintf(out, "\r\n%s", body ? body : "");

	bool failed = ferror(out);
	return fclose(out) != 0 || failed ? NULL : take_ptr(&text);
}

struct exchange *exchange_begin(const struct client *client, const struct request *request,
				struct error *err)
{
	if (request->url->too_long) {
		error_set(err, ERROR_TOO_LARGE,
			  "the names, labels and paths given are over %zu bytes",
			  sizeof(request->url->text));
		return NULL;
	}

	AUTO_FREE char *text = format_request(client, request);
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
		} else if (errno != EAGAIN) {
			if (exchange_receive(exchange, err) < 0)
				return -1;
		} else if (transport_wait(&exchange->transport, POLLIN | POLLOUT) != POLLOUT) {
			if (exchange_receive_ready(exchange, err) < 0)
				return -1;
		}
	}
	return 0;
}

int exchange_receive_ready(struct exchange *exchange, struct error *err)
{
	char data[READ_SIZE];
	ssize_t n = transport_receive(&exchange->transport, data, sizeof(data));

	if (n < 0)
		return errno == EAGAIN ? 0 : error_sys(err, "cannot read the manager's reply");

	ssize_t used = reply_feed(&exchange->reply, data, n, err);
	if (used < 0 || buffer_append(&exchange->unparsed, data + used, n - used, err) < 0)
		return -1;
	return 1;
}

int exchange_receive(struct exchange *exchange, struct error *err)
{
	int outcome;

	while ((outcome = exchange_receive_ready(exchange, err)) == 0)
		transport_wait(&exchange->transport, POLLIN);
	return outcome < 0 ? -1 : 0;
}

json_t *exchange_finish(struct exchange *exchange, struct error *err)
{
	while (!exchange->reply.complete)
		if (exchange_receive(exchange, err) < 0)
			return NULL;
	return reply_document(&exchange->reply, err);
}

struct exchange *exchange_open(const struct client *client, const struct request *request,
			       int status, struct error *err)
{
	AUTO_EXCHANGE struct exchange *exchange = exchange_begin(client, request, err);

	if (!exchange)
		return NULL;
	while (!exchange_is_over(exchange))
		if (exchange_receive(exchange, err) < 0)
			return NULL;
	if (exchange->reply.status == status)
		return take_ptr(&exchange);

	AUTO_JSON json_t *document = exchange_finish(exchange, err);
	if (document)
		error_set(err, ERROR_INTERNAL, "the manager sent HTTP status %d in place of %d",
			  exchange->reply.status, status);
	return NULL;
}
