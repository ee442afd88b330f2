/*
 * What sessionctl does with OpenSSL, libarchive, libyaml and the system's resolver. Loading those
 * takes about as long as a whole session, so there are two programs of the same code. sessionctl is
 * static and lacks cli/full/; a call that needs more starts again as sessionctl-full, before it has
 * read or done anything.
 */
#pragma once

#include <stdbool.h>

#include "cli/client/remote.h"
#include "cli/tree_stream.h"

struct invocation;

struct libraries {
	int (*dial)(const struct remote *remote, struct error *err);
	const struct tls_library *tls;
	tree_packer *pack_tree;
	tree_surveyor *survey_tree;
	tree_unpacker *unpack_tree;

	/* Returns a valid environment, whose paths are absolute. */
	json_t *(*read_environment)(const char *path, struct error *err);

	int (*wrap)(struct invocation *call, struct error *err);
};
