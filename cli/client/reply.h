/* Parsing one HTTP reply, fed in pieces of any size. It does no I/O. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>
#include <sys/types.h>

#include "cli/client/buffer.h"
#include "runtime/base/json.h"

#define REPLY_MAX_HEAD ((size_t)64 * 1024)
#define REPLY_MAX_BODY ((size_t)128 * 1024 * 1024)

struct reply {
	int status; /* 0 until the head has been read */
	bool complete;
	struct buffer body; /* a reader that streams may consume it as it comes */

	llhttp_t parser;
	size_t head_length;
	struct error *err;
};

void reply_init(struct reply *reply);
void reply_release(struct reply *reply);

/*
 * Returns how many bytes belonged to the reply; after a 101 the rest are the new protocol's.
 * A `length` of 0 means that the connection has ended.
 */
MUST_CHECK ssize_t reply_feed(struct reply *reply, const char *data, size_t length,
			      struct error *err);

/* The JSON object of a complete 2xx reply. Any other reply becomes the error that it carries. */
json_t *reply_document(const struct reply *reply, struct error *err);
