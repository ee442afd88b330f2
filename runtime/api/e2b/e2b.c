#include "runtime/api/e2b/e2b.h"

#include "runtime/api/e2b/reply.h"

static const struct area {
	const char *segment; /* the path's first */
	http_error_writer *write_error;
	bool is_inside; /* E2B serves it from within the sandbox, which a header names */
} areas[] = {
	{ "sandboxes", e2b_write_control_error, false },
	{ "templates", e2b_write_control_error, false },
	{ "snapshots", e2b_write_control_error, false },
	{ "secrets", e2b_write_control_error, false },
	{ "volumes", e2b_write_control_error, false },
	{ "volumecontent", e2b_write_control_error, false },
	{ "health", e2b_write_file_error, true },
	{ "files", e2b_write_file_error, true },
	{ "process.Process", e2b_write_rpc_error, true },
	{ "filesystem.Filesystem", e2b_write_rpc_error, true },
};

static const struct route *const tables[] = {
	e2b_routes_sandboxes, e2b_routes_processes, e2b_routes_input,
	e2b_routes_names,     e2b_routes_contents,
};

static const struct area *area_of(const struct target *target)
{
	const char *first = json_string_value(json_array_get(target->segments, 0));

	/* Some of its paths come in later versions too. */
	if (first && (strcmp(first, "v2") == 0 || strcmp(first, "v3") == 0))
		first = json_string_value(json_array_get(target->segments, 1));
	for (size_t i = 0; first && i < COUNT_OF(areas); i++)
		if (strcmp(areas[i].segment, first) == 0)
			return &areas[i];
	return NULL;
}

bool e2b_claims(const struct target *target)
{
	return area_of(target);
}

static const struct route *match(struct call *call, const char *method)
{
	for (size_t i = 0; i < COUNT_OF(tables); i++)
		for (const struct route *route = tables[i]; route->path; route++)
			if (strcmp(route->method, method) == 0 &&
			    target_matches(&call->target, route->path, call->operands))
				return route;
	return NULL;
}

int e2b_find_route(struct call *call, struct error *err)
{
	const struct http_head *head = http_request(call->http);
	const char *path = json_string_value(head->target);
	const struct area *area = area_of(&call->target);
	char what[160];

	http_set_error_writer(call->http, area->write_error);
	call->route = match(call, head->method);
	if (!call->route) {
		snprintf(what, sizeof(what), "%s %.*s", head->method, (int)strcspn(path, "?"),
			 path);
		return e2b_not_offered(what, err);
	}
	if (area->is_inside) {
		const char *named = http_header(head, "e2b-sandbox-id");

		call->operands[0] = *named ? named : call->caller.session;
		if (!*call->operands[0])
			return error_set(err, ERROR_INVALID,
					 "the request has no E2b-Sandbox-Id header");
	}
	return target_check_query(&call->target, call->route->query ?: "", err);
}

struct session *e2b_running_session(const struct call *call, struct error *err)
{
	struct session *session =
		session_find(call->manager, &call->caller, call->operands[0], err);

	/* Here "not found" would mean a file or a process. */
	if (!session && err->code == ERROR_NOT_FOUND)
		err->code = ERROR_SESSION_ENDED;
	if (!session || session_check_running(session, err) == 0)
		return session;
	if (err->code == ERROR_CONFLICT) {
		err->code = ERROR_SESSION_ENDED;
		error_remedy(err, "Sandbox.connect() resumes it");
	}
	return NULL;
}

int e2b_not_offered(const char *what, struct error *err)
{
	error_set(err, ERROR_UNSUPPORTED, "sessiond does not offer %s", what);
	return error_remedy(err, "docs/e2b.md lists what to use instead");
}

int e2b_field_off(json_t *value, void *member, struct error *err)
{
	json_t *setting = json_object_size(value) == 1 ? json_object_get(value, "enabled") : value;

	if (json_is_false(setting) || (json_is_object(value) && json_object_size(value) == 0) ||
	    (json_is_array(value) && json_array_size(value) == 0))
		return 0;
	return e2b_not_offered("this option", err);
}
