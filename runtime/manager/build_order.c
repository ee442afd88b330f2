#include "runtime/manager/build_order.h"

#include "runtime/manager/image_catalog.h"
#include "runtime/policy/environment.h"

static int read_name(json_t *value, void *member, struct error *err)
{
	if (field_string(value, member, err) < 0)
		return -1;
	return image_name_check(json_string_value(value), err);
}

static int read_later(json_t *value, void *unused, struct error *err)
{
	return 0;
}

static struct environment *parse(json_t *document, const char **name, struct error *err)
{
	static const struct field fields[] = {
		{ "name", read_name, 0 },      { "image", read_later, 0 },
		{ "packages", read_later, 0 }, { "setup", read_later, 0 },
		{ "build", read_later, 0 },    { 0 },
	};
	AUTO_JSON json_t *settings = json_built(json_copy(document), err);

	if (!settings || fields_read(document, fields, name, err) < 0)
		return NULL;
	json_object_del(settings, "name");
	return environment_parse(settings, err);
}

int build_order_begin(struct manager *manager, const struct caller *caller, json_t *document,
		      struct build_waiter *waiter, struct error *err)
{
	CLEANUP(image_choice_clear) struct image_choice base = { 0 };
	struct build_request request = { .base = base.digest };
	AUTO_ENVIRONMENT struct environment *environment = parse(document, &request.name, err);

	if (!environment)
		return -1;
	if (!environment->image) {
		error_set(err, ERROR_INVALID, "there is no image to build on");
		return error_remedy(err, "set \"image\" to one that `sessionctl image ls` lists");
	}
	if (recipe_is_empty(&environment->recipe)) {
		error_set(err, ERROR_INVALID, "there is nothing to build");
		return error_remedy(err, "give \"packages\" or \"setup\"");
	}
	if (image_catalog_choose(manager, caller, environment->image, &base, err) < 0)
		return -1;
	request.environment = environment;
	return build_begin(manager, caller, &request, waiter, err);
}
