/* Changing a running session's hosts, and deciding its requests. See docs/approvals.md. */
#include "runtime/api/routes.h"

extern const struct route routes_network[];
const struct route routes_network[] = { { 0 } };
