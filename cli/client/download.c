#include "cli/client/download.h"

#include "runtime/base/file.h"

struct exchange *download_begin(const struct client *client, const struct url *url,
				struct error *err)
{
	struct request request = { .method = "GET", .url = url };

	return exchange_open(client, &request, 200, err);
}

ssize_t download_read(struct exchange *exchange, const void **data, struct error *err)
{
	struct buffer *body = &exchange->reply.body;

	while (body->length == 0 && !exchange->reply.complete) {
		if (exchange_receive(exchange, err) == 0)
			continue;
		if (err->code != ERROR_UNAVAILABLE)
			return -1;
		error_set(err, ERROR_UNAVAILABLE, "the download was cut short");
		return error_remedy(err, "the events of the session or the tenant may say why");
	}

	size_t length = body->length;
	*data = buffer_data(body);
	buffer_consume(body, length);
	return length;
}

int download_write(struct exchange *exchange, int fd, struct error *err)
{
	const void *data = NULL;
	ssize_t n;

	while ((n = download_read(exchange, &data, err)) > 0)
		if (file_write_all(fd, data, n) < 0)
			return error_sys(err, "cannot write it");
	return n;
}
