#include "cli/client/upload.h"

#include <poll.h>
#include <string.h>

#define PIECE_SIZE ((size_t)128 * 1024)

/* Watches the manager too, so that its error is not held up by a stalled pipe. */
static ssize_t read_piece(struct exchange *exchange, int fd, char *out, struct error *err)
{
	while (!exchange_is_over(exchange)) {
		struct pollfd watch[] = { { .fd = exchange->transport.fd, .events = POLLIN },
					  { .fd = fd, .events = POLLIN } };

		if (TEMP_FAILURE_RETRY(poll(watch, COUNT_OF(watch), -1)) < 0)
			return error_sys(err, "cannot wait for input");
		if (watch[0].revents) {
			if (exchange_receive_ready(exchange, err) < 0)
				return -1;
			continue;
		}

		ssize_t n = read(fd, out, PIECE_SIZE);
		if (n >= 0)
			return n;
		if (errno != EAGAIN && errno != EINTR)
			return error_sys(err, "cannot read it");
	}
	return 0;
}

/* An empty chunk ends the body. */
static int send_chunk(struct exchange *exchange, const char *data, size_t length, struct error *err)
{
	char head[24];

	snprintf(head, sizeof(head), "%zx\r\n", length);
	if (exchange_send(exchange, head, strlen(head), err) < 0 ||
	    exchange_send(exchange, data, length, err) < 0)
		return -1;
	return exchange_send(exchange, "\r\n", 2, err);
}

static int send_body(struct exchange *exchange, const struct upload *upload, struct error *err)
{
	AUTO_FREE char *piece = malloc(PIECE_SIZE);
	uint64_t sent = 0;
	ssize_t n;

	if (!piece)
		return error_sys(err, "cannot start the upload");
	do {
		n = read_piece(exchange, upload->fd, piece, err);
		if (n < 0)
			return -1;
		if (exchange_is_over(exchange))
			return 0;
		sent += n;
		if (upload->observe && upload->observe(upload->context, sent, n == 0, err) < 0)
			return -1;
		if (send_chunk(exchange, piece, n, err) < 0)
			return -1;
	} while (n > 0);
	return 0;
}

struct exchange *upload_begin(const struct client *client, const char *method,
			      const struct url *url, struct error *err)
{
	struct request request = {
		.method = method,
		.url = url,
		.headers = "Content-Type: application/octet-stream\r\n"
			   "Transfer-Encoding: chunked\r\n",
	};

	return exchange_begin(client, &request, err);
}

int upload_write(struct exchange *exchange, const void *data, size_t length, struct error *err)
{
	if (exchange_receive_ready(exchange, err) < 0 ||
	    (length > 0 && send_chunk(exchange, data, length, err) < 0))
		return -1;
	if (!exchange_is_over(exchange))
		return 0;

	AUTO_JSON json_t *early = exchange_finish(exchange, err);
	return early ? error_set(err, ERROR_INTERNAL, "the manager replied before it had all") : -1;
}

json_t *upload_finish(struct exchange *exchange, struct error *err)
{
	return send_chunk(exchange, "", 0, err) < 0 ? NULL : exchange_finish(exchange, err);
}

json_t *upload_send(const struct client *client, const struct url *url, const struct upload *upload,
		    struct error *err)
{
	AUTO_EXCHANGE struct exchange *exchange = upload_begin(client, upload->method, url, err);

	if (!exchange || send_body(exchange, upload, err) < 0)
		return NULL;
	return exchange_finish(exchange, err);
}
