/* The job that copies a base image without its files. See held.h. */
#pragma once

#include "images/unpack/protocol.h"
#include "runtime/base/error.h"

MUST_CHECK int skeleton_make(const struct unpack_request *request, struct error *err);
