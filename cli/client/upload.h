/* Streaming the body of a request. The manager keeps nothing of a body that was not finished. */
#pragma once

#include <stdint.h>

#include "cli/client/exchange.h"

struct upload {
	const char *method;
	int fd;

	/*
	 * Optional. Called after each piece, and with `at_end` before the manager is told that the
	 * body is whole. Returning -1 abandons the upload.
	 */
	int (*observe)(void *context, uint64_t sent, bool at_end, struct error *err);
	void *context;
};

/* Sends a file or pipe, and returns the reply's object. An early error ends the upload at once. */
json_t *upload_send(const struct client *client, const struct url *url, const struct upload *upload,
		    struct error *err);

/* The same in steps, for a body that the caller makes. */
struct exchange *upload_begin(const struct client *client, const char *method,
			      const struct url *url, struct error *err);
MUST_CHECK int upload_write(struct exchange *exchange, const void *data, size_t length,
			    struct error *err);
json_t *upload_finish(struct exchange *exchange, struct error *err);
