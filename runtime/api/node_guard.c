#include "runtime/api/node_guard.h"

#include "runtime/api/routes.h"
#include "runtime/base/text.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/node.h"

int node_guard_take_prefix(struct call *call, struct error *err)
{
	json_t *segments = call->target.segments;
	const char *name = json_string_value(json_array_get(segments, 1));

	if (json_array_size(segments) < 3 ||
	    strcmp(json_string_value(json_array_get(segments, 0)), "nodes") != 0 ||
	    !identifier_is_node_name(name))
		return 0;
	if (node_check_name(call->manager, name, err) < 0)
		return -1;
	json_array_remove(segments, 0);
	json_array_remove(segments, 0);
	return 0;
}

/* The name that the call would give to a new image, or NULL. */
static const char *new_image_name(const struct call *call)
{
	const char *path = call->route->path;

	if (strcmp(path, "/v1/images") == 0)
		return call_query(call, "name");
	if (text_starts_with(path, "/v1/images/") || strcmp(path, "/v1/sessions/*/snapshot") == 0)
		return json_text(call->body, "name", NULL);
	return NULL;
}

int node_guard_declared(struct call *call, struct error *err)
{
	static const char *const paths[DECLARED_KIND_COUNT] = {
		[DECLARED_TENANT] = "/v1/tenants/*",
		[DECLARED_TOKEN] = "/v1/tokens/*",
		[DECLARED_IMAGE] = "/v1/images/*",
		[DECLARED_SECRET] = "/v1/secrets/*",
		[DECLARED_ENVIRONMENT] = "/v1/environments/*",
	};
	const char *image = new_image_name(call);

	if (strcmp(call->route->method, "GET") == 0)
		return 0;
	if (image)
		return declared_check_changeable(call->manager, &call->caller, DECLARED_IMAGE,
						 image, err);
	for (int kind = 0; kind < DECLARED_KIND_COUNT; kind++)
		if (strcmp(call->route->path, paths[kind]) == 0)
			return declared_check_changeable(call->manager, &call->caller, kind,
							 call->operands[0], err);
	return 0;
}
