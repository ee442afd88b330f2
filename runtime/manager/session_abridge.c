#include "runtime/manager/session_abridge.h"

#include "runtime/base/units.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

#define LONG_RECORD_BYTES (8 * KIB)
#define LONG_VALUE_BYTES KIB

static const char warning[] = "the tenant's ended sessions took too much room, so this one's long "
			      "settings and labels were emptied when it ended";

/* Keeps its type, for the clients that read it. */
static void empty_if_long(json_t *value)
{
	if (json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) <= LONG_VALUE_BYTES)
		return;
	if (json_is_array(value))
		json_array_clear(value);
	else if (json_is_object(value))
		json_object_clear(value);
	else
		json_string_set(value, "");
}

/* The settings' keys are ours, and so are those of each group in them, such as `network`. */
static void empty_long_settings(json_t *settings)
{
	const char *key, *inner_key;
	json_t *value, *inner;

	json_object_foreach(settings, key, value) {
		if (!json_is_object(value))
			empty_if_long(value);
		json_object_foreach(value, inner_key, inner)
			empty_if_long(inner);
	}
}

static int abridge(struct database *database, const char *id, struct error *err)
{
	AUTO_JSON json_t *row = database_row(
		database, err, "SELECT settings, labels FROM sessions WHERE id = ?", AS_TEXT(id));
	json_t *settings = json_object_get(row, "settings");
	json_t *labels = json_object_get(row, "labels");

	if (!row)
		return -1;
	empty_long_settings(settings);
	empty_if_long(labels);
	return database_run(database, err,
			    "UPDATE sessions SET settings = ?, labels = ?,"
			    " warnings = json_insert(warnings, '$[#]', ?) WHERE id = ?",
			    AS_JSON(settings), AS_JSON(labels), AS_TEXT(warning), AS_TEXT(id));
}

int session_abridge(const struct session *session, struct error *err)
{
	struct manager *manager = session->manager;

	if (!session->has_run || strcmp(session->creator.tenant, OPERATOR_TENANT) == 0)
		return 0;

	AUTO_JSON json_t *row = database_row(
		manager->database, err,
		"SELECT length(CAST(settings AS BLOB)) + length(CAST(labels AS BLOB)) AS bytes"
		" FROM sessions WHERE id = ?",
		AS_TEXT(session->id));
	uint64_t bytes = json_whole(row, "bytes");

	if (bytes <= LONG_RECORD_BYTES)
		return row ? 0 : -1;

	struct tenant *tenant = tenant_find(manager, session->creator.tenant, err);
	if (!tenant)
		return -1;
	if (event_budget_spend(&tenant->event_budget, EVENTS_OF_RECORDS, bytes))
		return 0;
	return abridge(manager->database, session->id, err);
}
