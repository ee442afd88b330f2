/* Holds libcurl to a destination that has been checked: it resolves nothing, and dials no other. */
#pragma once

#include <curl/curl.h>

#include "images/pull/destination.h"

/* Starts zeroed, and outlives the transfer. */
struct dial {
	struct destination destination;
	struct curl_slist *resolved, *tunnel;
};

/* Through a proxy, each `turn` asks for the next of the addresses. */
MUST_CHECK int dial_prepare(struct dial *dial, CURL *curl, const struct destination_policy *policy,
			    const struct endpoint *to, unsigned turn, struct error *err);

void dial_release(struct dial *dial);
