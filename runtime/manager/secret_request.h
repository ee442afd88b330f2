/* The body of a request to set a secret. No error quotes the value. */
#pragma once

#include "runtime/base/json.h"

struct secret_request {
	const char *value; /* borrowed from the body, with `length` */
	size_t length;
	json_t *hosts; /* its own list of canonical entries, or NULL if none was given */
};

/* `request` is zeroed. Clear it even after a failure. */
MUST_CHECK int secret_request_read(json_t *body, struct secret_request *request, struct error *err);
void secret_request_clear(struct secret_request *request);

/* Overwrites the value in `body`. */
void secret_request_wipe(json_t *body);
