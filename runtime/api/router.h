/* Takes each request to its route's handler, with its target and body checked. */
#pragma once

#include "runtime/api/http_server.h"

/* Its context is a struct service. */
extern const struct http_service router;

struct call;

/* Ends every exchange whose token has expired or been revoked, but for `call`'s own. */
void router_cut_invalid_tokens(const struct call *call);
