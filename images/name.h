/* The names of images. */
#pragma once

#include "runtime/base/error.h"

#define IMAGE_NAME_MAX_LENGTH 200
#define IMAGE_SOURCE_PREFIX "source:"

MUST_CHECK int image_name_check(const char *name, struct error *err);

/* Returns the end of `name` that docker shows: "debian:12" for "docker.io/library/debian:12". */
const char *image_name_shorten(const char *name);

/* Returns what follows the colon in "host:5000/debian:12", or NULL if there is no tag. */
const char *image_name_tag(const char *name);
