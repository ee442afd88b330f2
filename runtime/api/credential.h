/* Which of a request's headers holds its token. The front and the manager both ask here. */
#pragma once

#include "runtime/api/http_parser.h"

/* A bearer token, or else one in E2B's headers. ERROR_UNAUTHORIZED if there is not just one. */
const char *credential_find(const struct http_head *head, struct error *err);

/* Whether the client reads errors as E2B writes them. */
bool credential_is_e2b(const struct http_head *head);
