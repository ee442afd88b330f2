/* One repository of a registry: its manifests and blobs, with logins and retries. */
#pragma once

#include "images/pull/transfer.h"

struct registry {
	struct client client;
	struct endpoint endpoint;
	char root[ENDPOINT_NAME_SIZE + sizeof("https:///v2/")];
	char *authorization; /* a header line; NULL until the registry asks */
};

/* Settles on TLS or plain HTTP. The registry lasts as long as the process. */
MUST_CHECK int registry_open(struct registry *registry, const struct pull_request *request,
			     struct error *err);

/* `name` is a tag or a well-formed digest. The caller verifies what arrives. */
MUST_CHECK int registry_get_manifest(struct registry *registry, const char *name,
				     struct download *body, struct error *err);

/* A body with `take` is resumed until it has `limit` bytes. */
MUST_CHECK int registry_get_blob(struct registry *registry, const char *digest,
				 struct download *body, struct error *err);
