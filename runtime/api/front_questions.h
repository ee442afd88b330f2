/* The manager's side of the front's questions. It trusts the front no more than any peer. */
#pragma once

#include "runtime/api/http_server.h"
#include "runtime/manager/manager.h"

/* Answers one question from `fd`, if one waits. On failure the front must be replaced. */
MUST_CHECK int front_questions_answer(int fd, struct manager *manager, struct http_server *server,
				      struct error *err);
