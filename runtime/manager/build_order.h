/* A build that a caller asks for outright. It runs even if the same one has run before. */
#pragma once

#include "runtime/manager/build.h"

/* `document` is {image, name, packages, setup, build}. */
MUST_CHECK int build_order_begin(struct manager *manager, const struct caller *caller,
				 json_t *document, struct build_waiter *waiter, struct error *err);
