/* Every route. docs/api.md describes them. */
#pragma once

#include "runtime/api/call.h"

/* Returns the body of a 200. */
typedef json_t *route_answer(struct call *call, struct error *err);

/* Replies by itself, now or later, unless it fails. */
typedef int route_server(struct call *call, struct error *err);

enum route_body {
	BODY_NONE,
	BODY_JSON,
	BODY_RAW, /* the handler reads it */
};

/* The table ends with an empty row. A row has `answer` or `serve`. */
struct route {
	const char *method;
	const char *path;  /* for target_matches() */
	const char *query; /* for target_check_query() */
	enum route_body body;
	route_answer *answer;
	route_server *serve;
};

extern const struct route routes[];

route_server serve_session_create, serve_session_destroy;
route_answer answer_session_list, answer_session_show;

route_server serve_events;

route_server serve_exec, serve_run, serve_exec_show;
route_answer answer_exec_list, answer_exec_signal;

route_server serve_image_import;
route_answer answer_image_list, answer_image_show, answer_image_remove;

route_server serve_shutdown;
route_answer answer_health, answer_doctor;
