/* Streaming a file or pipe as the body of a POST. */
#pragma once

#include <stdint.h>

#include "cli/client/client.h"

struct upload {
	int fd;

	/*
	 * Optional. Called after each piece, and with `at_end` before the manager is told that the
	 * body is whole. Returning -1 abandons the upload, and the manager keeps none of it.
	 */
	int (*observe)(void *context, uint64_t sent, bool at_end, struct error *err);
	void *context;
};

/* Returns the reply's object. An error that the manager sends mid-way ends the upload at once. */
json_t *upload_send(const struct client *client, const struct url *url, const struct upload *upload,
		    struct error *err);
