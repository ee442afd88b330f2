/* The stored tenants. */
#include "runtime/manager/tenant_state.h"

#include <search.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/schema.h"

static const char *const steps[] = {
	"CREATE TABLE tenants ("
	"  name TEXT PRIMARY KEY,"
	"  overrides JSON_TEXT NOT NULL,"
	"  created_at TIME_INTEGER,"
	"  removed_at TIME_INTEGER," /* the row stays, and holds the name, while its records do */
	"  events_pruned INTEGER NOT NULL DEFAULT 0);"
	"INSERT INTO tenants (name, overrides) VALUES ('" OPERATOR_TENANT "', '{}')",
	NULL,
};

const struct schema schema_tenants = { "tenants", steps };

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void clear_settings(struct tenant *tenant)
{
	json_decref(take_ptr(&tenant->overrides));
	allowlist_free(take_ptr(&tenant->ceiling));
}

static void free_tenant(void *node)
{
	struct tenant *tenant = node;

	event_budget_close(&tenant->event_budget);
	tenant_close_refusals(tenant);
	tenant_free_meters(tenant);
	clear_settings(tenant);
	free(tenant);
}

void tenant_unload_all(struct manager *manager)
{
	tdestroy(take_ptr(&manager->tenants), free_tenant);
}

int tenant_prune(struct manager *manager, int64_t removed_before, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err, "DELETE FROM tenants WHERE removed_at < ? RETURNING name",
		AS_WHOLE(removed_before));
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		struct tenant **loaded =
			tfind(json_text(row, "name", ""), &manager->tenants, compare_names);
		struct tenant *tenant = loaded ? *loaded : NULL;

		/* A request that is still open points at it. */
		if (tenant && tenant->requests.open == 0 && tenant->uploads == 0) {
			tdelete(tenant, &manager->tenants, compare_names);
			free_tenant(tenant);
		}
	}
	return rows ? (int)json_array_size(rows) : -1;
}

/* On failure the tenant is unchanged. */
static int configure(struct manager *manager, struct tenant *tenant, json_t *overrides,
		     struct error *err)
{
	struct tenant_settings settings = manager->config->tenant_defaults;
	struct allowlist *ceiling = NULL;

	if (strcmp(tenant->name, OPERATOR_TENANT) == 0)
		settings = (struct tenant_settings){ .quotas = amounts_unlimited() };
	else if (field_tenant_settings(overrides, &settings, err) < 0 ||
		 !(ceiling = tenant_settings_ceiling(&settings, err)))
		return -1;
	clear_settings(tenant);
	tenant->overrides = json_incref(overrides);
	tenant->settings = settings;
	tenant->manager = manager;
	tenant->ceiling = ceiling;
	return 0;
}

static int no_such_tenant(const char *name, struct error *err)
{
	error_set(err, ERROR_NOT_FOUND, "there is no tenant \"%s\"", name);
	return error_remedy(err, "see `sessionctl tenant ls`");
}

static void note_omissions(void *owner, json_t *details)
{
	const struct tenant *tenant = owner;
	struct error err;

	if (events_record_for_tenant(tenant->manager, tenant->name, NULL, "events.omitted", details,
				     &err) < 0)
		log_error(&err);
}

static struct tenant *load(struct manager *manager, const char *name, json_t *overrides,
			   struct error *err)
{
	struct tenant *tenant = calloc(1, sizeof(*tenant));

	if (tenant)
		text_copy(tenant->name, sizeof(tenant->name), name);
	if (!tenant || !tsearch(tenant, &manager->tenants, compare_names)) {
		error_sys(err, "cannot hold tenant %s", name);
		free(tenant);
		return NULL;
	}
	event_budget_init(&tenant->event_budget, manager, note_omissions, tenant);
	return configure(manager, tenant, overrides, err) < 0 ? NULL : tenant;
}

struct tenant *tenant_find(struct manager *manager, const char *name, struct error *err)
{
	struct tenant **loaded = tfind(name, &manager->tenants, compare_names);

	if (loaded && (*loaded)->overrides)
		return *loaded;

	AUTO_JSON json_t *row =
		database_row(manager->database, err,
			     "SELECT overrides FROM tenants WHERE name = ? AND removed_at IS NULL",
			     AS_TEXT(name));
	json_t *overrides = json_object_get(row, "overrides");

	if (json_is_null(row))
		no_such_tenant(name, err);
	if (!overrides)
		return NULL;
	if (!loaded)
		return load(manager, name, overrides, err);
	return configure(manager, *loaded, overrides, err) < 0 ? NULL : *loaded;
}

/* Its settings are read again at their next use. Its open requests still count. */
static void forget_settings(struct manager *manager, const char *name)
{
	struct tenant **loaded = tfind(name, &manager->tenants, compare_names);

	if (loaded)
		json_decref(take_ptr(&(*loaded)->overrides));
}

int tenant_check_visible(struct manager *manager, const struct caller *caller, const char *name,
			 struct error *err)
{
	if (!caller_is_operator(caller) && strcmp(caller->tenant, name) != 0)
		return no_such_tenant(name, err);

	AUTO_JSON json_t *row = database_row(manager->database, err,
					     "SELECT 1 FROM tenants WHERE name = ?", AS_TEXT(name));
	if (json_is_null(row))
		return no_such_tenant(name, err);
	return row ? 0 : -1;
}

json_t *tenant_show(struct manager *manager, const struct caller *caller, const char *name,
		    struct error *err)
{
	const struct tenant *tenant = tenant_check_visible(manager, caller, name, err) < 0
					      ? NULL
					      : tenant_find(manager, name, err);
	int64_t image_bytes = tenant ? tenant_image_bytes(manager, name, err) : -1;

	if (image_bytes < 0)
		return NULL;

	struct amounts used = tenant_session_usage(manager, name);
	json_t *record =
		database_row(manager->database, err,
			     "SELECT name, created_at FROM tenants WHERE name = ?", AS_TEXT(name));

	used.of[RESOURCE_IMAGE_BYTES] = image_bytes;
	json_object_update_new(record, tenant_settings_describe(&tenant->settings));
	json_object_set_new(record, "usage", amounts_describe(&used, RESOURCE_IMAGE_BYTES + 1));
	return record;
}

json_t *tenant_list(struct manager *manager, const struct caller *caller, const struct page *page,
		    struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"SELECT name FROM tenants WHERE removed_at IS NULL AND name = coalesce(?1, name)"
		" AND name > coalesce(?2, '') ORDER BY name LIMIT ?3",
		AS_TEXT(caller_scope(caller)), AS_TEXT(page->after), AS_WHOLE(page->limit + 1));
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (json_array_set_new(
			    rows, i,
			    tenant_show(manager, caller, json_text(row, "name", ""), err)) < 0)
			return NULL;
	return page_from_rows(page, take_ptr(&rows), "name", err);
}

static int check_overrides(const struct manager *manager, json_t *overrides, struct error *err)
{
	struct tenant_settings settings = manager->config->tenant_defaults;

	return json_built(overrides, err) ? field_tenant_settings(overrides, &settings, err) : -1;
}

/* Ends the transaction that made a change, with the event that records it. */
static int commit(struct manager *manager, const struct caller *caller, const char *name,
		  int outcome, const char *type, json_t *details, struct error *err)
{
	if (outcome >= 0)
		outcome = events_record_for_tenant(manager, name, caller, type,
						   json_pack("{sO*}", "settings", details), err);
	forget_settings(manager, name);
	return database_end(manager->database, outcome, err);
}

static int insert(struct manager *manager, const char *name, json_t *overrides, struct error *err)
{
	int added = database_run(manager->database, err,
				 "INSERT OR IGNORE INTO tenants (name, overrides, created_at)"
				 " VALUES (?, ?, ?)",
				 AS_TEXT(name), AS_JSON(overrides), AS_WHOLE(clock_wall_ms()));

	if (added != 0)
		return added;
	error_set(err, ERROR_CONFLICT, "there is already a tenant \"%s\"", name);
	return error_remedy(err, "choose another name; a removed tenant's is held while its "
				 "events are kept");
}

json_t *tenant_add(struct manager *manager, const struct caller *caller, json_t *document,
		   struct error *err)
{
	AUTO_JSON json_t *overrides = json_copy(document);
	json_t *given = json_object_get(document, "name");
	const char *name;

	json_object_del(overrides, "name");
	if (field_name(given ? given : json_null(), &name, err) < 0) {
		error_prefix(err, "name");
		return NULL;
	}
	if (check_overrides(manager, overrides, err) < 0 ||
	    database_begin(manager->database, err) < 0 ||
	    commit(manager, caller, name, insert(manager, name, overrides, err), "tenant.added",
		   overrides, err) < 0)
		return NULL;
	return tenant_show(manager, caller, name, err);
}

static struct tenant *find_changeable(struct manager *manager, const char *name, struct error *err)
{
	if (strcmp(name, OPERATOR_TENANT) != 0)
		return tenant_find(manager, name, err);
	error_set(err, ERROR_FORBIDDEN, "the operator has no quotas, and cannot be removed");
	return NULL;
}

static int store_overrides(struct manager *manager, const char *name, json_t *overrides,
			   struct error *err)
{
	return database_run(manager->database, err,
			    "UPDATE tenants SET overrides = ? WHERE name = ?", AS_JSON(overrides),
			    AS_TEXT(name));
}

json_t *tenant_update(struct manager *manager, const struct caller *caller, const char *name,
		      json_t *changes, struct error *err)
{
	const struct tenant *tenant = find_changeable(manager, name, err);
	AUTO_JSON json_t *overrides = tenant ? json_deep_copy(tenant->overrides) : NULL;

	if (!tenant)
		return NULL;

	/* A null stays in the overrides, where it reads as absent: the default holds again. */
	if (json_object_update_recursive(overrides, changes) < 0)
		return json_built(NULL, err);
	if (check_overrides(manager, overrides, err) < 0 ||
	    database_begin(manager->database, err) < 0 ||
	    commit(manager, caller, name, store_overrides(manager, name, overrides, err),
		   "tenant.changed", changes, err) < 0)
		return NULL;
	return tenant_show(manager, caller, name, err);
}

int tenant_declare(struct manager *manager, const struct caller *caller, const char *name,
		   json_t *overrides, struct error *err)
{
	const struct tenant *tenant = find_changeable(manager, name, err);

	if (!tenant && err->code != ERROR_NOT_FOUND)
		return -1;
	if (tenant && json_equal(tenant->overrides, overrides))
		return 0;
	if (check_overrides(manager, overrides, err) < 0 ||
	    database_begin(manager->database, err) < 0)
		return -1;

	int outcome = tenant ? store_overrides(manager, name, overrides, err)
			     : insert(manager, name, overrides, err);
	if (commit(manager, caller, name, outcome, tenant ? "tenant.changed" : "tenant.added",
		   overrides, err) < 0)
		return -1;
	return tenant_find(manager, name, err) ? 0 : -1;
}

void tenant_reload(struct manager *manager, const char *name)
{
	struct error unused;

	forget_settings(manager, name);
	tenant_find(manager, name, &unused);
}

/* What cannot be made again is never removed in passing. */
static int check_empty(struct manager *manager, const struct tenant *tenant, struct error *err)
{
	AUTO_JSON json_t *volume =
		database_row(manager->database, err, "SELECT 1 FROM volumes WHERE tenant = ?",
			     AS_TEXT(tenant->name));

	if (!volume)
		return -1;
	if (tenant_session_usage(manager, tenant->name).of[RESOURCE_SESSIONS] == 0 &&
	    tenant->uploads == 0 && json_is_null(volume))
		return 0;
	error_set(err, ERROR_CONFLICT, "tenant %s still has sessions, imports or volumes",
		  tenant->name);
	return error_remedy(err,
			    "destroy its sessions, and remove its volumes with a token of its own");
}

json_t *tenant_remove(struct manager *manager, const struct caller *caller, const char *name,
		      struct error *err)
{
	const struct tenant *tenant = find_changeable(manager, name, err);
	AUTO_JSON json_t *record = tenant ? tenant_show(manager, caller, name, err) : NULL;

	/* Each area's trigger on removed_at deletes what the tenant has there. */
	if (!record || check_empty(manager, tenant, err) < 0 ||
	    database_begin(manager->database, err) < 0 ||
	    commit(manager, caller, name,
		   database_run(manager->database, err,
				"UPDATE tenants SET removed_at = ? WHERE name = ?",
				AS_WHOLE(clock_wall_ms()), AS_TEXT(name)),
		   "tenant.removed", NULL, err) < 0)
		return NULL;
	image_catalog_sweep(manager);
	return take_ptr(&record);
}
