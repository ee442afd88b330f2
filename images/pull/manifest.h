/* A registry's indexes, manifests and configurations, as far as a pull needs them. No I/O. */
#pragma once

#include "images/platform.h"
#include "images/pull/protocol.h"
#include "runtime/base/json.h"

#define OCI_INDEX "application/vnd.oci.image.index.v1+json"
#define OCI_MANIFEST "application/vnd.oci.image.manifest.v1+json"
#define DOCKER_INDEX "application/vnd.docker.distribution.manifest.list.v2+json"
#define DOCKER_MANIFEST "application/vnd.docker.distribution.manifest.v2+json"

struct descriptor {
	char digest[IMAGE_DIGEST_SIZE]; /* well-formed */
	uint64_t size;
};

/* Returns an index or a manifest. Its content says which: not all servers keep the media type. */
json_t *manifest_parse(const char *bytes, size_t length, struct error *err);

bool manifest_is_index(const json_t *document);
const char *manifest_media_type(const json_t *manifest);

/* Finds the entry that fits `platform` best, or fails with a list of those that there are. */
MUST_CHECK int manifest_choose(const json_t *index, const struct platform *platform,
			       struct descriptor *out, struct error *err);

/* Fills in the plan's layers, but for their diff ids. */
MUST_CHECK int manifest_read(const json_t *manifest, struct descriptor *config,
			     struct pull_plan *plan, struct error *err);

/* Fills in the diff ids. Fails if the image is not for `platform`. */
MUST_CHECK int manifest_read_config(const char *bytes, size_t length,
				    const struct platform *platform, struct pull_plan *plan,
				    struct error *err);
