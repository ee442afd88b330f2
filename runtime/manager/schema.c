#include "runtime/manager/schema.h"

#include <string.h>

/* Of the table of versions itself. */
#define FORMAT 1

/* An area comes after those whose tables it names. */
static const struct schema *const areas[] = {
	&schema_tenants,      &schema_sessions, &schema_tokens, &schema_names,
	&schema_execs,        &schema_events,   &schema_images, &schema_volumes,
	&schema_environments, &schema_secrets,  &schema_builds, &schema_declared,
};

static int from_later_release(const char *what, int64_t version, struct error *err)
{
	error_set(err, ERROR_UNSUPPORTED,
		  "the state database is from a later release: its %s has version %jd", what,
		  (intmax_t)version);
	return error_remedy(err, "run the release that wrote it, or use another --root");
}

static int64_t latest_version(const char *area)
{
	int64_t version = 0;

	for (size_t i = 0; i < COUNT_OF(areas); i++)
		while (strcmp(areas[i]->area, area) == 0 && areas[i]->steps[version])
			version++;
	return version;
}

static int upgrade(struct database *database, const struct schema *schema, struct error *err)
{
	AUTO_JSON json_t *row =
		database_row(database, err, "SELECT version FROM versions WHERE area = ?",
			     AS_TEXT(schema->area));
	int64_t version = json_whole(row, "version");

	if (!row || !schema->steps[version])
		return row ? 0 : -1;
	for (; schema->steps[version]; version++)
		if (database_script(database, schema->steps[version], err) < 0)
			return error_prefix(err, "cannot upgrade its %s", schema->area);
	return database_run(database, err, "INSERT OR REPLACE INTO versions VALUES (?, ?)",
			    AS_TEXT(schema->area), AS_WHOLE(version));
}

static int check_versions(struct database *database, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(database, err, "SELECT * FROM versions");
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const char *area = json_text(row, "area", "");
		int64_t version = json_whole(row, "version");

		if (version < 0 || version > latest_version(area))
			return from_later_release(area, version, err);
	}
	return rows ? 0 : -1;
}

static int apply(struct database *database, struct error *err)
{
	AUTO_JSON json_t *row = database_row(database, err, "PRAGMA user_version");
	int64_t format = json_whole(row, "user_version");

	if (!row || format > FORMAT)
		return row ? from_later_release("format", format, err) : -1;
	if (format == 0 && database_script(database,
					   "CREATE TABLE versions (area TEXT PRIMARY KEY,"
					   " version INTEGER NOT NULL); PRAGMA user_version = 1",
					   err) < 0)
		return -1;
	if (check_versions(database, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT_OF(areas); i++)
		if (upgrade(database, areas[i], err) < 0)
			return -1;
	return 0;
}

int schema_apply(struct database *database, struct error *err)
{
	if (database_begin(database, err) < 0)
		return -1;
	return database_end(database, apply(database, err), err);
}
