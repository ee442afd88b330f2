/* Sessions' records as E2B's descriptions of sandboxes. */
#pragma once

#include "runtime/api/routes.h"

/* `record` may be NULL, and then `err` is left alone. One that has ended is an error. */
json_t *e2b_sandbox_describe(const json_t *record, struct error *err);

#define E2B_LIST_QUERY "limit nextToken metadata state* template startedAfter order"
route_answer e2b_answer_list;
