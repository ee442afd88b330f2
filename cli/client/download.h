/* Streaming the body of a reply. */
#pragma once

#include "cli/client/exchange.h"

/* Returns once the manager has agreed to send it. */
struct exchange *download_begin(const struct client *client, const struct url *url,
				struct error *err);

/* Writes the whole body to `fd`. */
MUST_CHECK int download_write(struct exchange *exchange, int fd, struct error *err);

/* The next piece, valid until the next call. Returns 0 only once the whole body has come. */
MUST_CHECK ssize_t download_read(struct exchange *exchange, const void **data, struct error *err);
