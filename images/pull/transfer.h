/* One HTTP request and its reply, over libcurl, to a destination that the policy permits. */
#pragma once

#include <curl/curl.h>

#include "images/pull/download.h"
#include "images/pull/request.h"

struct client {
	CURL *curl;
	const struct pull_request *request;
	unsigned failures;
};

struct transfer {
	const char *url;
	const char *accept, *authorization; /* whole header lines, or NULL */
	const char *form;                   /* makes it a POST; or NULL */
	struct download *body;              /* for a 200 or a 206 */
};

struct reply {
	struct endpoint from;
	long status;
	bool is_whole;     /* a 200 that gave its length, so more will not come by asking again */
	bool is_untrusted; /* the failure was of the server's certificate */
	int64_t retry_after_s; /* or 0 */
	char complaint[2048];  /* the start of any other status's body */
};

/*
 * Any status is a success. After a failure, `err->errnum` is EAGAIN if trying again may help.
 * `reply->from` must be set already, to the endpoint of `transfer->url`.
 */
MUST_CHECK int transfer_run(struct client *client, const struct transfer *transfer,
			    struct reply *reply, struct error *err);

/* These are of the last reply, or NULL, and last until the next call. */
const char *transfer_header(const struct client *client, const char *name, size_t index);
const char *transfer_redirect(const struct client *client);
