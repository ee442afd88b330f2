#include "runtime/manager/environment_store.h"

#include "runtime/manager/environment_shipped.h"
#include "runtime/manager/events.h"
#include "runtime/manager/manager_state.h"
#include "runtime/policy/environment_file.h"

/* What the operator keeps is trusted, so a lesser token of that tenant must not write it. */
static int check_writer(const struct caller *caller, struct error *err)
{
	if (caller_is_operator(caller) || strcmp(caller->tenant, OPERATOR_TENANT) != 0)
		return 0;
	return error_set(err, ERROR_FORBIDDEN, "only the operator can change its environments");
}

static bool is_own(const json_t *row, const struct caller *caller)
{
	return strcmp(json_text(row, "tenant", ""), caller->tenant) == 0;
}

/* The row, with its settings in place of the document, which holds the variables' values. */
static json_t *describe(json_t *row, struct error *err)
{
	AUTO_ENVIRONMENT struct environment *environment =
		environment_parse(json_object_get(row, "document"), err);

	if (!environment)
		return NULL;

	AUTO_JSON json_t *shown = json_copy(row);
	AUTO_JSON json_t *settings = environment_describe(environment);

	json_object_del(shown, "document");
	if (json_object_update(shown, settings) < 0 ||
	    json_object_set_new(shown, "labels",
				json_incref(environment->labels) ?: json_object()) < 0)
		return json_built(NULL, err);
	return take_ptr(&shown);
}

json_t *environment_store_show(struct manager *manager, const struct caller *caller,
			       const char *name, struct error *err)
{
	AUTO_JSON json_t *row = environment_shipped_find(manager, caller, name, err);

	return row ? describe(row, err) : NULL;
}

static int take_name(struct environment *environment, const char *name, struct error *err)
{
	AUTO_JSON json_t *given = name ? json_from_bytes(name, strlen(name)) : NULL;
	const char *checked;

	if (!name && !environment->name) {
		error_set(err, ERROR_INVALID, "the environment has no name");
		return error_remedy(err, "set \"name\"");
	}
	if (!name)
		return 0;
	if (!json_built(given, err) || field_name(given, &checked, err) < 0)
		return -1;
	if (environment->name && strcmp(environment->name, name) != 0) {
		error_set(err, ERROR_INVALID, "name: \"%s\" differs from \"%s\" in the path",
			  environment->name, name);
		return error_remedy(err, "make them the same, or leave the key out");
	}
	environment->name = name;
	return 0;
}

static int check_tenants_content(const struct environment *environment, struct error *err)
{
	size_t hosts = allowlist_count(environment->network, LIST_ALLOW) +
		       allowlist_count(environment->network, LIST_DENY);

	if (environment->mount_count > 0) {
		error_set(err, ERROR_FORBIDDEN, "mounts: only the operator can mount a host path");
		return error_remedy(err, "copy the files in, or use a volume");
	}
	if (hosts > ENVIRONMENT_STORE_MAX_HOSTS) {
		error_set(err, ERROR_INVALID,
			  "network: %zu entries, and a tenant's environment can have %d", hosts,
			  ENVIRONMENT_STORE_MAX_HOSTS);
		return error_remedy(err, "cover several hosts at once with *.name or a CIDR");
	}
	return 0;
}

/* `existing` is what the name means to the caller now, or NULL. */
static int check_change(const struct caller *caller, const struct environment_change *change,
			const struct environment *environment, const json_t *existing,
			struct error *err)
{
	if (!caller_is_operator(caller) && check_tenants_content(environment, err) < 0)
		return -1;
	if (!is_own(existing, caller) && json_is_true(json_object_get(existing, "locked"))) {
		error_set(err, ERROR_FORBIDDEN, "environment \"%s\" is the operator's, and locked",
			  environment->name);
		return error_remedy(err, "choose another name");
	}
	if (is_own(existing, caller) && !change->name) {
		error_set(err, ERROR_CONFLICT, "environment \"%s\" exists", environment->name);
		return error_remedy(err, "change it with PUT /v1/environments/%s",
				    environment->name);
	}
	return 0;
}

static int note(struct manager *manager, const struct caller *caller, const char *type,
		const char *name, int64_t version, struct error *err)
{
	return events_record_for_tenant(
		manager, caller->tenant, caller, type,
		json_pack("{ss sI}", "environment", name, "version", (json_int_t)version), err);
}

/* A change and its event are kept together or not at all. */
static int save(struct manager *manager, const struct caller *caller, const char *name,
		int64_t version, const json_t *document, struct error *err)
{
	const char *type = version == 1 ? "environment.created" : "environment.changed";

	if (database_begin(manager->database, err) < 0)
		return -1;

	int outcome =
		environment_record_write(manager, caller->tenant, name, version, document, err);
	if (outcome >= 0)
		outcome = note(manager, caller, type, name, version, err);
	return database_end(manager->database, outcome, err);
}

json_t *environment_store_put(struct manager *manager, const struct caller *caller,
			      struct environment_change *change, struct error *err)
{
	if (check_writer(caller, err) < 0)
		return NULL;

	AUTO_ENVIRONMENT struct environment *environment =
		environment_parse_written(change->document, err);
	if (!environment || take_name(environment, change->name, err) < 0)
		return NULL;

	const char *name = environment->name;
	AUTO_JSON json_t *existing = environment_record_find(manager, caller, name, err);
	if ((!existing && err->code != ERROR_NOT_FOUND) ||
	    check_change(caller, change, environment, existing, err) < 0)
		return NULL;

	AUTO_JSON json_t *document = json_built(environment_canonical(environment), err);
	if (!document)
		return NULL;
	json_object_del(document, "name");

	int64_t version = is_own(existing, caller) ? json_whole(existing, "version") : 0;
	bool changed = version == 0 || !json_equal(document, json_object_get(existing, "document"));
	if (changed && save(manager, caller, name, version + 1, document, err) < 0)
		return NULL;
	change->created = version == 0;

	json_t *shown = environment_store_show(manager, caller, name, err);
	json_object_set_new(shown, "changed", json_boolean(changed));
	return shown;
}

static int erase(struct manager *manager, const struct caller *caller, const json_t *row,
		 struct error *err)
{
	const char *name = json_text(row, "name", "");

	if (!is_own(row, caller))
		return error_set(err, ERROR_FORBIDDEN, "environment \"%s\" is the operator's",
				 name);
	if (database_begin(manager->database, err) < 0)
		return -1;

	int outcome = environment_record_delete(manager, caller->tenant, name, err);
	if (outcome >= 0)
		outcome = note(manager, caller, "environment.removed", name,
			       json_whole(row, "version"), err);
	return database_end(manager->database, outcome, err);
}

json_t *environment_store_remove(struct manager *manager, const struct caller *caller,
				 const char *name, struct error *err)
{
	if (check_writer(caller, err) < 0)
		return NULL;

	AUTO_JSON json_t *row = environment_record_find_own_first(manager, caller, name, err);
	if (!row && err->code == ERROR_NOT_FOUND && environment_is_shipped_name(name)) {
		error_set(err, ERROR_CONFLICT, "environment \"%s\" comes with the manager", name);
		error_remedy(err, "store one of that name to take its place");
	}

	AUTO_JSON json_t *shown = row ? describe(row, err) : NULL;
	return !shown || erase(manager, caller, row, err) < 0 ? NULL : take_ptr(&shown);
}

json_t *environment_store_list(struct manager *manager, const struct caller *caller,
			       const struct page *page, struct error *err)
{
	return environment_record_list(manager, caller, page, err);
}
