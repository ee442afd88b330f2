/* What holds for one connection: whose it is, where it leads, and what it may send. */
#pragma once

#include "netns/inspector/protocol.h"

struct terms {
	struct inspector_origin origin;
	struct host_pattern destination;
	struct request_rules rules; /* one must permit each request, unless there are none */
	json_t *secrets;            /* the names of the session's */
	bool is_verified;           /* the server has proved its name, over TLS */

	/* Tells the manager. `text` holds no secret's value. */
	void (*report)(const struct terms *terms, enum inspector_message_type type,
		       const char *text);
};

/* `terms` is zeroed. Clear it even after a failure. */
MUST_CHECK int terms_read(struct terms *terms, const struct inspector_connection *order,
			  struct error *err);
void terms_clear(struct terms *terms);

/* Whether one of the session's secrets is for this host. */
bool terms_offer_secret(const struct terms *terms);
