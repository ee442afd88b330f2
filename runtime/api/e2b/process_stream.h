/* A command's start, output and end, as the stream that answers Start and Connect. */
#pragma once

#include "runtime/api/call.h"
#include "runtime/manager/exec.h"

MUST_CHECK int e2b_stream_start(struct call *call, struct session *session,
				const struct exec_request *request, struct error *err);
MUST_CHECK int e2b_stream_attach(struct call *call, struct session *session, struct exec *exec,
				 struct error *err);
