/* From a request for a session, and the environment that it names, to the session's settings. */
#include "runtime/base/text.h"
#include "runtime/manager/environment_shipped.h"
#include "runtime/manager/manager_state.h"
#include "runtime/policy/environment_file.h"
#include "runtime/policy/environment_merge.h"

static struct environment *load_base(struct manager *manager, const struct caller *caller,
				     json_t *reference, struct environment_choice *choice,
				     bool *is_operators, struct error *err)
{
	const char *name = "";

	if (json_is_object(reference))
		return environment_parse_written(reference, err);
	if (field_name(reference, &name, err) < 0)
		return NULL;

	AUTO_JSON json_t *row = environment_shipped_find(manager, caller, name, err);
	if (!row)
		return NULL;
	text_copy(choice->name, sizeof(choice->name), name);
	choice->version = json_whole(row, "version");
	*is_operators = !environment_is_shipped(row) &&
			strcmp(json_text(row, "tenant", ""), OPERATOR_TENANT) == 0;
	return environment_parse(json_object_get(row, "document"), err);
}

/* A lock holds a caller to the limits that the session would have had, the operator's defaults too.
 */
static int lock_in_defaults(struct environment **base, json_t *defaults, struct error *err)
{
	if (!*base || !(*base)->locked || !defaults)
		return 0;

	AUTO_JSON json_t *document = environment_canonical(*base);
	if (json_object_update_missing(json_object_get(document, "limits"), defaults) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	environment_free(*base);
	*base = environment_parse(document, err);
	return *base ? 0 : error_prefix(err, "environment");
}

int environment_store_choose(struct manager *manager, const struct caller *caller, json_t *request,
			     struct environment_choice *choice, struct error *err)
{
	AUTO_ENVIRONMENT struct environment *base = NULL;
	json_t *reference = json_object_get(request, "environment");
	bool is_operators = false;

	*choice = (struct environment_choice){ 0 };
	if (!request)
		return error_set(err, ERROR_INVALID, "the session's settings are missing");
	if (reference && !json_is_null(reference)) {
		base = load_base(manager, caller, reference, choice, &is_operators, err);
		if (!base)
			return err->code == ERROR_NOT_FOUND ? -1 : error_prefix(err, "environment");
	}
	if (lock_in_defaults(&base, manager->config->default_limits, err) < 0)
		return -1;

	AUTO_JSON json_t *settings = json_built(json_copy(request), err);
	json_object_del(settings, "environment");
	choice->document = settings ? environment_merge(base, settings, err) : NULL;
	if (!choice->document)
		return -1;
	if (is_operators) {
		choice->operators_image =
			base->image && (base->locked || !json_text(request, "image", NULL));
		choice->trusted = take_ptr(&base);
	}
	return 0;
}

void environment_choice_clear(struct environment_choice *choice)
{
	json_decref(choice->document);
	environment_free(choice->trusted);
	*choice = (struct environment_choice){ 0 };
}
