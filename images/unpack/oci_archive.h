/* Writing an image as an OCI layout in a tar, which also has docker's manifest.json. */
#pragma once

#include "runtime/base/json.h"

#define OCI_ARCHIVE_MAX_TREES 2

/* `image` is as images/plan.h describes. Each tree becomes one layer. */
MUST_CHECK int oci_archive_write(int output_fd, const json_t *image, const int *tree_fds,
				 size_t tree_count, struct error *err);
