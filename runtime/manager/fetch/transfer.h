/* One HTTP request with libcurl, and its redirects. */
#pragma once

#include "runtime/base/json.h"
#include "runtime/manager/fetch/protocol.h"

/* The manager has validated these. */
struct transfer {
	const char *url, *method;
	json_t *headers; /* an object, or NULL */
	json_t *body;    /* a string, or NULL */
	uint64_t limit;
	char *authorities; /* PEM text */

	char *received; /* room for `limit` bytes */
	size_t length;
	struct fetch_report report;
};

MUST_CHECK int transfer_run(struct transfer *transfer, struct error *err);
