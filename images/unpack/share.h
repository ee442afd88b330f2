/* The job that finishes a tree: it links in the files that other images have too. See held.h. */
#pragma once

#include "images/unpack/protocol.h"
#include "runtime/base/error.h"

/* Reports the size of the whole tree, shared or not. */
MUST_CHECK int share_files(const struct unpack_request *request, struct unpack_report *report,
			   struct error *err);
