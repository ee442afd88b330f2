/* What most commands come to: one request, and its reply printed for people or as JSON. */
#pragma once

#include "cli/invocation.h"
#include "cli/print.h"

/* Prints a record that it takes over: its `key` alone, or all if that is NULL. NULL is a failure.
 */
MUST_CHECK int records_print(const struct invocation *call, json_t *record, const char *key);

/* The same for a new image: its warnings, and its digest. */
MUST_CHECK int records_print_image(const struct invocation *call, json_t *image);

/* A request about the first operand, for which a "*" in `route` stands. `body` may be NULL. */
json_t *records_call(const struct invocation *call, const char *method, const char *route,
		     const json_t *body, struct error *err);

MUST_CHECK int records_list(const struct invocation *call, const struct url *url,
			    const struct column *columns, struct error *err);

typedef json_t *record_request(const struct invocation *call, const char *operand,
			       struct error *err);

/* Makes the request for each operand, going on past a failure. Returns the exit status. */
int records_for_each(const struct invocation *call, record_request *request);

/* The same, deleting each at `route`. */
int records_delete_each(const struct invocation *call, const char *route);
