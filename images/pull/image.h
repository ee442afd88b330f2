/* The pull itself: from a reference to a manifest, and then its blobs, each one verified. */
#pragma once

#include "images/pull/request.h"

MUST_CHECK int image_fetch(const struct pull_request *request, struct error *err);
