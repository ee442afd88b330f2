/*
 * The jobs that parse, as protocol.h describes them. The caller is confined already, and the trees
 * are in its root directory.
 */
#pragma once

#include "images/unpack/protocol.h"
#include "runtime/base/error.h"

/* Leaves `plan_fd` empty for a root filesystem. */
MUST_CHECK int extract_archive(int input_fd, int plan_fd, const struct unpack_request *request,
			       struct unpack_report *report, struct error *err);

MUST_CHECK int extract_image(int plan_fd, const struct unpack_request *request,
			     struct unpack_report *report, struct error *err);

MUST_CHECK int extract_layer(int input_fd, const struct unpack_request *request,
			     struct unpack_report *report, struct error *err);
