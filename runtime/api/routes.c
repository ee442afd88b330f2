#include "runtime/api/routes.h"

#define PAGED "page limit"

/* clang-format off */
const struct route routes[] = {
	{ "POST",   "/v1/sessions",                  "",                   BODY_JSON, .serve = serve_session_create },
	{ "GET",    "/v1/sessions",                  PAGED " all label*",  BODY_NONE, .answer = answer_session_list },
	{ "GET",    "/v1/sessions/*",                "",                   BODY_NONE, .answer = answer_session_show },
	{ "DELETE", "/v1/sessions/*",                "",                   BODY_NONE, .serve = serve_session_destroy },
	{ "GET",    "/v1/sessions/*/events",         PAGED " after",       BODY_NONE, .serve = serve_events },
	{ "POST",   "/v1/sessions/*/exec",           "",                   BODY_JSON, .serve = serve_exec },
	{ "GET",    "/v1/sessions/*/execs",          PAGED,                BODY_NONE, .answer = answer_exec_list },
	{ "GET",    "/v1/sessions/*/execs/*",        "wait encoding",      BODY_NONE, .serve = serve_exec_show },
	{ "POST",   "/v1/sessions/*/execs/*/signal", "",                   BODY_JSON, .answer = answer_exec_signal },
	{ "POST",   "/v1/run",                       "",                   BODY_JSON, .serve = serve_run },

	{ "POST",   "/v1/images",                    "name digest source", BODY_RAW,  .serve = serve_image_import },
	{ "GET",    "/v1/images",                    PAGED,                BODY_NONE, .answer = answer_image_list },
	{ "GET",    "/v1/images/*",                  "",                   BODY_NONE, .answer = answer_image_show },
	{ "DELETE", "/v1/images/*",                  "",                   BODY_NONE, .answer = answer_image_remove },

	{ "GET",    "/healthz",                      "",                   BODY_NONE, .answer = answer_health },
	{ "GET",    "/v1/doctor",                    "",                   BODY_NONE, .answer = answer_doctor },
	{ "POST",   "/v1/shutdown",                  "",                   BODY_NONE, .serve = serve_shutdown },
	{ 0 },
};
/* clang-format on */
