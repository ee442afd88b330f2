/* Whether a request may go to the server, and in what form. */
#pragma once

#include "netns/inspector/request.h"
#include "netns/inspector/terms.h"
#include "runtime/policy/request_path.h"

struct judgement {
	bool upgrades; /* if not, any Upgrade header is to be left out */
	char path[REQUEST_PATH_SIZE];
};

/*
 * If it was a rule's paths that permitted the request, its path now points at the normalized one in
 * `out`: the server gets what was checked. The error's message is the reason for a refusal.
 */
MUST_CHECK int judgement_pass(const struct terms *terms, struct request *request,
			      struct judgement *out, struct error *err);
