/* Puts a file operation on a call, whichever route has read the request. */
#pragma once

#include "runtime/api/routes.h"
#include "runtime/manager/file_request.h"

MUST_CHECK int routes_files_perform(struct call *call, struct session *session,
				    const struct file_request *request, struct error *err);
