#include "runtime/manager/environment_record.h"

#include "runtime/base/clock.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/schema.h"

static const char *const steps[] = {
	"CREATE TABLE environments ("
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  version INTEGER NOT NULL,"
	"  description TEXT,"
	"  image TEXT,"
	"  locked FLAG_INTEGER NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  updated_at TIME_INTEGER NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  document JSON_TEXT NOT NULL," /* last, so that a list never reads its pages */
	"  PRIMARY KEY (tenant, name));"
	"CREATE TRIGGER forget_environments AFTER UPDATE OF removed_at ON tenants BEGIN"
	"  DELETE FROM environments WHERE tenant = OLD.name;"
	"END",
	NULL,
};

const struct schema schema_environments = { "environments", steps };

#define LISTED_COLUMNS "name, tenant, version, description, image, locked, created_at, updated_at"

/* Parsing a long document takes as long as making a session, so the last few are kept. */
#define SHORTEST_KEPT (8 * KIB)
#define LONGEST_KEPT MIB
#define MOST_KEPT_DOCUMENTS 16

static json_t *read_document(struct manager *manager, const json_t *row, struct error *err)
{
	const char *tenant = json_text(row, "tenant", ""), *name = json_text(row, "name", "");
	char key[2 * NAME_MAX_LENGTH + 96];

	snprintf(key, sizeof(key), "%s,%s,%jd,%s", tenant, name,
		 (intmax_t)json_whole(row, "version"), json_text(row, "updated_at", ""));
	if (json_object_get(manager->long_documents, key))
		return json_incref(json_object_get(manager->long_documents, key));

	AUTO_JSON json_t *stored = database_row(
		manager->database, err,
		"SELECT bytes, document FROM environments WHERE tenant = ? AND name = ?",
		AS_TEXT(tenant), AS_TEXT(name));
	json_t *document = json_object_get(stored, "document");
	size_t bytes = json_whole(stored, "bytes");

	if (bytes >= SHORTEST_KEPT && bytes <= LONGEST_KEPT) {
		if (!manager->long_documents)
			manager->long_documents = json_object();
		if (json_object_size(manager->long_documents) == MOST_KEPT_DOCUMENTS)
			json_object_clear(manager->long_documents);
		json_object_set(manager->long_documents, key, document);
	}
	return stored ? json_built(json_incref(document), err) : NULL;
}

static json_t *add_document(struct manager *manager, json_t *row, struct error *err)
{
	AUTO_JSON json_t *whole = row;
	json_t *document = read_document(manager, row, err);

	if (document && json_object_set_new(whole, "document", document) < 0)
		return json_built(NULL, err);
	return document ? take_ptr(&whole) : NULL;
}

static json_t *find(struct manager *manager, const struct caller *caller, const char *name,
		    bool lock_wins, struct error *err)
{
	json_t *row =
		database_row(manager->database, err,
			     "SELECT " LISTED_COLUMNS " FROM environments"
			     " WHERE name = ?1 AND tenant IN (?2, ?3)"
			     " ORDER BY (?4 AND tenant = ?3 AND locked) DESC, tenant != ?2 LIMIT 1",
			     AS_TEXT(name), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT),
			     AS_WHOLE(lock_wins));

	if (!json_is_null(row))
		return row ? add_document(manager, row, err) : NULL;
	error_set(err, ERROR_NOT_FOUND, "there is no environment \"%s\"", name);
	error_remedy(err, "see `sessionctl environment ls`; to use a file, write its path, as in "
			  "./FILE");
	return NULL;
}

json_t *environment_record_find(struct manager *manager, const struct caller *caller,
				const char *name, struct error *err)
{
	return find(manager, caller, name, true, err);
}

json_t *environment_record_find_own_first(struct manager *manager, const struct caller *caller,
					  const char *name, struct error *err)
{
	return find(manager, caller, name, false, err);
}

json_t *environment_record_list(struct manager *manager, const struct caller *caller,
				const struct page *page, struct error *err)
{
	/* A comma sorts before every character of a name. */
	json_t *rows = database_rows(
		manager->database, err,
		"SELECT " LISTED_COLUMNS ", name || ',' || tenant AS place FROM environments"
		" WHERE tenant IN (?, ?) AND place > coalesce(?, '') ORDER BY place LIMIT ?",
		AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT), AS_TEXT(page->after),
		AS_WHOLE(page->limit + 1));
	json_t *list = page_from_rows(page, rows, "place", err), *row;
	size_t i;

	json_array_foreach(json_object_get(list, "data"), i, row)
		json_object_del(row, "place");
	return list;
}

static int check_room(struct manager *manager, const char *tenant, const char *name, size_t bytes,
		      struct error *err)
{
	char most[UNITS_TEXT_SIZE];
	AUTO_JSON json_t *others =
		database_row(manager->database, err,
			     "SELECT count(*) AS count, sum(bytes) AS bytes FROM environments"
			     " WHERE tenant = ? AND name != ?",
			     AS_TEXT(tenant), AS_TEXT(name));

	if (!others)
		return -1;
	if (json_whole(others, "count") < ENVIRONMENT_STORE_MAX_COUNT &&
	    json_whole(others, "bytes") + bytes <= ENVIRONMENT_STORE_MAX_BYTES)
		return 0;
	error_set(err, ERROR_LIMIT, "a tenant can keep %d environments, of %s in all",
		  ENVIRONMENT_STORE_MAX_COUNT,
		  units_format_size(most, ENVIRONMENT_STORE_MAX_BYTES));
	return error_remedy(err, "remove some with `sessionctl environment rm`");
}

int environment_record_write(struct manager *manager, const char *tenant, const char *name,
			     int64_t version, const json_t *document, struct error *err)
{
	size_t bytes = json_dumpb(document, NULL, 0, JSON_COMPACT);

	json_object_clear(manager->long_documents);
	if (check_room(manager, tenant, name, bytes, err) < 0)
		return -1;
	return database_run(
		manager->database, err,
		"INSERT INTO environments VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9)"
		" ON CONFLICT (tenant, name) DO UPDATE SET version = ?3, description = ?4,"
		" image = ?5, locked = ?6, updated_at = ?7, bytes = ?8, document = ?9",
		AS_TEXT(tenant), AS_TEXT(name), AS_WHOLE(version),
		AS_TEXT(json_text(document, "description", NULL)),
		AS_TEXT(json_text(document, "image", NULL)),
		AS_WHOLE(json_is_true(json_object_get(document, "locked"))),
		AS_WHOLE(clock_wall_ms()), AS_WHOLE(bytes), AS_JSON(document));
}

int environment_record_delete(struct manager *manager, const char *tenant, const char *name,
			      struct error *err)
{
	return database_run(manager->database, err,
			    "DELETE FROM environments WHERE tenant = ? AND name = ?",
			    AS_TEXT(tenant), AS_TEXT(name));
}
