#include "runtime/manager/session_list.h"

#include "runtime/base/text.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/session_record.h"

/* The labels that one page may look through. Each session counts for at least a little. */
#define SCAN_BYTES (2 * PAGE_BYTES)
#define SCAN_BYTES_A_SESSION 512

static int64_t number_after(struct manager *manager, const struct caller *caller,
			    const struct page *page, struct error *err)
{
	if (!page->after)
		return 0;

	AUTO_JSON json_t *row = database_row(
		manager->database, err,
		"SELECT number FROM sessions WHERE id = ?1 AND tenant = coalesce(?2, tenant)",
		AS_TEXT(page->after), AS_TEXT(caller_scope(caller)));
	if (!json_is_null(row))
		return row ? json_whole(row, "number") : -1;
	return page_refuse_cursor(err);
}

#define NEXT_WHERE(condition)                                                                      \
	"SELECT number, id, labels, length(labels) AS bytes FROM sessions WHERE " condition        \
	" AND number > ?1 AND state != 'starting' ORDER BY number LIMIT 1"

/* Each case has a statement of its own, so that an index leads straight to the row. */
static json_t *next_row(struct database *database, const struct caller *caller,
			const struct session_filter *filter, int64_t after, struct error *err)
{
	const char *tenant = caller_is_operator(caller) ? filter->tenant : caller->tenant;

	if (filter->tenant && strcmp(filter->tenant, tenant) != 0)
		return json_null();
	if (*caller->session)
		return database_row(
			database, err, NEXT_WHERE("id = ?2 AND (?3 OR ended_at IS NULL)"),
			AS_WHOLE(after), AS_TEXT(caller->session), AS_WHOLE(filter->ended_too));
	if (tenant)
		return database_row_with(database,
					 filter->ended_too
						 ? NEXT_WHERE("tenant = ?2")
						 : NEXT_WHERE("tenant = ?2 AND ended_at IS NULL"),
					 PARAMETERS(AS_WHOLE(after), AS_TEXT(tenant)), err);
	return database_row_with(
		database, filter->ended_too ? NEXT_WHERE("true") : NEXT_WHERE("ended_at IS NULL"),
		PARAMETERS(AS_WHOLE(after)), err);
}

static bool has_labels(const json_t *labels, const json_t *wanted)
{
	const json_t *pair;
	size_t i;

	json_array_foreach(wanted, i, pair) {
		const json_t *value = json_array_get(pair, 1);
		const json_t *has =
			json_object_get(labels, json_string_value(json_array_get(pair, 0)));

		if (!has || (!json_is_null(value) && !json_equal(has, value)))
			return false;
	}
	return true;
}

json_t *session_list(struct manager *manager, const struct caller *caller,
		     const struct session_filter *filter, const struct page *page,
		     struct error *err)
{
	int64_t after = number_after(manager, caller, page, err), scanned = 0, bytes = 0;
	AUTO_JSON json_t *data = json_array();
	char last[IDENTIFIER_SIZE] = "";

	while (after >= 0) {
		AUTO_JSON json_t *row = next_row(manager->database, caller, filter, after, err);

		if (!row)
			return NULL;
		if (json_is_null(row))
			return json_built(json_pack("{sO sn}", "data", data, "next_page"), err);

		bool matches = has_labels(json_object_get(row, "labels"), filter->labels);
		bool is_full = json_array_size(data) == page->limit || bytes >= PAGE_BYTES;
		if (scanned >= SCAN_BYTES || (matches && is_full))
			return json_built(json_pack("{sO ss}", "data", data, "next_page", last),
					  err);
		after = json_whole(row, "number");
		scanned += json_whole(row, "bytes") + SCAN_BYTES_A_SESSION;
		text_copy(last, sizeof(last), json_text(row, "id", ""));
		if (!matches)
			continue;

		json_t *record = session_record_stored(manager, after, &bytes, err);
		if (!record)
			return NULL;
		if (json_array_append_new(data, record) < 0)
			return json_built(NULL, err);
	}
	return NULL;
}
