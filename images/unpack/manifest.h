/* Finding the images in an OCI layout, or in what `docker save` wrote. */
#pragma once

#include "images/platform.h"
#include "images/unpack/blob.h"
#include "images/unpack/warnings.h"

/* Returns the images for `platform`, at least one, as images/plan.h describes them. */
json_t *manifest_find_images(struct layout *layout, const struct platform *platform,
			     struct warnings *warnings, struct error *err);
