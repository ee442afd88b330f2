/* What a request's head entitles it to, before the manager has heard of it. */
#pragma once

#include "runtime/api/front_protocol.h"
#include "runtime/api/http_parser.h"

/* Returns FRONT_PING for a health check, or FRONT_ADMIT with the digest of the token. */
MUST_CHECK int admission_question(const struct http_head *head, uint8_t digest[FRONT_DIGEST_SIZE],
				  struct error *err);

/* A site whose own name has been made to lead to this host still sends that name. */
int admission_check_local_host(const struct http_head *head, struct error *err);
