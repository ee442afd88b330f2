/* Making a session's programs trust one more certificate authority, beside the image's own. */
#pragma once

#include "runtime/base/error.h"

#define TRUST_FOLDER "/run/sessiond"
#define TRUST_AUTHORITY_FILE TRUST_FOLDER "/authority.pem"
#define TRUST_BUNDLE_FILE TRUST_FOLDER "/bundle.pem"

#define TRUST_MAX_NAMED 16

struct trust_files {
	char *authority;      /* PEM text, or NULL if there is nothing to do */
	const char *fallback; /* the host's file that stands in if the image has no authorities */
	const char *named[TRUST_MAX_NAMED]; /* further bundles that the image may have */
	size_t named_count;
};

/* `trust` may be NULL. `root_fd` is writable, and has nothing of the host's mounted in it yet. */
MUST_CHECK int trust_files_write(const struct trust_files *trust, int root_fd, struct error *err);
