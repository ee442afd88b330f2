/* What the manager asks of session-pull. */
#pragma once

#include "images/platform.h"
#include "images/pull/destination.h"
#include "runtime/policy/image_reference.h"
#include "runtime/policy/registry_settings.h"

/* Strings are borrowed from `document`, which lasts as long as the process. */
struct pull_request {
	json_t *document;
	uint64_t id; /* the user and group to become */
	struct image_reference reference;
	struct platform platform;
	struct registry_credentials credentials;
	struct registry_settings settings;
	const char *trust_store; /* or NULL for the host's */
	struct destination_policy policy;
};

MUST_CHECK int pull_request_read(int fd, struct pull_request *out, struct error *err);
