/*
 * A folder is erased only once it has been renamed as removed, never because no record names it: a
 * lost database must not take the tenants' files with it.
 */
#include "runtime/manager/volume_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/base/clock.h"
#include "runtime/base/file.h"
#include "runtime/base/layout.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/base/units.h"
#include "runtime/manager/events.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/tenant.h"
#include "runtime/sandbox/volume_image.h"

#define MIN_SIZE (16 * MIB)
#define MAX_SIZE (1024 * GIB)

#define STORE VOLUMES_FOLDER "/" VOLUMES_VERSION
#define REMOVED "removed-"

static const char *const steps[] = {
	"CREATE TABLE volumes ("
	"  id TEXT PRIMARY KEY,"
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  size INTEGER NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  maker TEXT," /* NULL once anyone else has used it */
	"  UNIQUE (tenant, name));"
	"CREATE TABLE volume_users ("
	"  session TEXT NOT NULL,"
	"  volume TEXT NOT NULL,"
	"  PRIMARY KEY (session, volume)) WITHOUT ROWID;"
	"CREATE INDEX volume_users_by_volume ON volume_users (volume)",
	NULL,
};

const struct schema schema_volumes = { "volumes", steps };

#define SELECT_ROWS "SELECT id, name, tenant, size, created_at FROM volumes"

json_t *volume_store_find(struct manager *manager, const char *tenant, const char *name,
			  struct error *err)
{
	return database_row(manager->database, err, SELECT_ROWS " WHERE tenant = ? AND name = ?",
			    AS_TEXT(tenant), AS_TEXT(name));
}

json_t *volume_store_rows(struct manager *manager, const char *tenant, const struct page *page,
			  struct error *err)
{
	return database_rows(manager->database, err,
			     SELECT_ROWS " WHERE tenant = ? AND name > coalesce(?, '')"
					 " ORDER BY name LIMIT ?",
			     AS_TEXT(tenant), AS_TEXT(page->after), AS_WHOLE(page->limit + 1));
}

int volume_store_check_quota(struct manager *manager, const char *tenant, uint64_t more,
			     struct error *err)
{
	AUTO_JSON json_t *sum = database_row(
		manager->database, err, "SELECT sum(size) AS bytes FROM volumes WHERE tenant = ?",
		AS_TEXT(tenant));

	if (!sum)
		return -1;
	return tenant_check_volume_bytes(manager, tenant, json_whole(sum, "bytes") + more, err);
}

static int check_size(struct manager *manager, const char *tenant, uint64_t size, struct error *err)
{
	char asked[UNITS_TEXT_SIZE], least[UNITS_TEXT_SIZE], most[UNITS_TEXT_SIZE];

	if (size < MIN_SIZE || size > MAX_SIZE)
		return error_set(err, ERROR_INVALID, "size: a volume holds %s to %s, not %s",
				 units_format_size(least, MIN_SIZE),
				 units_format_size(most, MAX_SIZE), units_format_size(asked, size));
	return volume_store_check_quota(manager, tenant, size, err);
}

int volume_store_check_layout(const struct manager *manager, struct error *err)
{
	return layout_check(manager->state->fd, VOLUMES_FOLDER, VOLUMES_VERSION, "volume store",
			    err);
}

static int open_store(const struct manager *manager, struct error *err)
{
	AUTO_CLOSE int top_fd = state_directory_folder(manager->state, VOLUMES_FOLDER, err);

	return top_fd < 0 ? -1 : state_directory_folder(manager->state, STORE, err);
}

static int insert(struct manager *manager, const struct caller *caller,
		  const struct volume_request *request, const char *id, struct error *err)
{
	if (database_run(manager->database, err, "INSERT INTO volumes VALUES (?, ?, ?, ?, ?, ?)",
			 AS_TEXT(id), AS_TEXT(caller->tenant), AS_TEXT(request->name),
			 AS_WHOLE(request->size), AS_WHOLE(clock_wall_ms()),
			 AS_TEXT(request->maker ? request->maker : id)) < 0)
		return -1;
	return events_record_for_tenant(
		manager, caller->tenant, caller, "volume.created",
		json_pack("{ss sI}", "name", request->name, "size", (json_int_t)request->size),
		err);
}

json_t *volume_store_add(struct manager *manager, const struct caller *caller,
			 const struct volume_request *request, struct error *err)
{
	struct volume_request sized = *request;
	char id[IDENTIFIER_SIZE];

	if (!sized.size)
		sized.size = VOLUME_DEFAULT_SIZE;
	if (check_size(manager, caller->tenant, sized.size, err) < 0 ||
	    volume_image_check_host(err) < 0 || identifier_make(id, err) < 0)
		return NULL;

	AUTO_CLOSE int store_fd = open_store(manager, err);
	if (store_fd < 0)
		return NULL;
	if (mkdirat(store_fd, id, 0700) < 0) {
		error_sys(err, "cannot make the volume's folder");
		return NULL;
	}
	if (database_begin(manager->database, err) == 0 &&
	    database_end(manager->database, insert(manager, caller, &sized, id, err), err) == 0)
		return volume_store_find(manager, caller->tenant, request->name, err);
	unlinkat(store_fd, id, AT_REMOVEDIR);
	return NULL;
}

static int forget(struct manager *manager, const struct caller *caller, const json_t *row,
		  struct error *err)
{
	if (database_run(manager->database, err, "DELETE FROM volumes WHERE id = ?",
			 AS_TEXT(json_text(row, "id", ""))) < 0)
		return -1;
	return events_record_for_tenant(manager, json_text(row, "tenant", ""), caller,
					"volume.removed",
					json_pack("{ss}", "name", json_text(row, "name", "")), err);
}

int volume_store_remove(struct manager *manager, const struct caller *caller, const json_t *row,
			struct volume_waiter *waiter, struct error *err)
{
	struct volume_task erase = { .tenant = json_text(row, "tenant", "") };
	const char *id = json_text(row, "id", "");
	AUTO_CLOSE int store_fd = open_store(manager, err);

	if (store_fd < 0)
		return -1;
	snprintf(erase.source.id, sizeof(erase.source.id), REMOVED "%s", id);
	if (renameat(store_fd, id, store_fd, erase.source.id) < 0 && errno != ENOENT)
		return error_sys(err, "cannot remove the volume's folder");
	if (database_begin(manager->database, err) == 0 &&
	    database_end(manager->database, forget(manager, caller, row, err), err) == 0)
		return volume_job_start(manager, &erase, waiter, err);
	renameat(store_fd, erase.source.id, store_fd, id);
	return -1;
}

void volume_store_withdraw(struct manager *manager, const char *maker)
{
	static const struct caller itself = { .actor = "manager" };
	struct error err;
	AUTO_JSON json_t *rows = database_rows(manager->database, &err,
					       SELECT_ROWS " WHERE maker = ?", AS_TEXT(maker));
	json_t *row;
	size_t i;

	if (!rows)
		log_error(&err);
	json_array_foreach(rows, i, row)
		if (volume_store_remove(manager, &itself, row, NULL, &err) < 0)
			log_error(&err);
}

/* A crash can come between a change to a volume's folder and the change to its record. */
static int mend(struct manager *manager, int store_fd, const char *folder, struct error *err)
{
	bool removed = text_starts_with(folder, REMOVED);
	const char *id = removed ? folder + strlen(REMOVED) : folder;
	AUTO_JSON json_t *row =
		database_row(manager->database, err, SELECT_ROWS " WHERE id = ?", AS_TEXT(id));
	struct volume_task erase = { .tenant = "" };

	if (!row)
		return -1;
	if (!json_is_null(row)) {
		if (removed && renameat(store_fd, folder, store_fd, id) < 0)
			return error_sys(err, "cannot put the folder of volume %s back", id);
		return 0;
	}
	if (!removed) {
		unlinkat(store_fd, folder, AT_REMOVEDIR); /* only if it is empty */
		return 0;
	}
	if (!text_copy(erase.source.id, sizeof(erase.source.id), folder))
		return 0;
	return volume_job_start(manager, &erase, NULL, err);
}

void volume_store_sweep(struct manager *manager)
{
	AUTO_DIR DIR *store = file_list_at(manager->state->fd, STORE);
	struct error err;

	for (struct dirent *entry; store && (entry = file_next_entry(store));)
		if (mend(manager, dirfd(store), entry->d_name, &err) < 0)
			log_error(&err);
}
