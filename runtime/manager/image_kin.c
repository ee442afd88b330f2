/*
 * The stored images that a new one can draw on. Only those that the caller can use anyway count, so
 * a layer's digest is no key to anything. A failure here only means that less is shared.
 */
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/manager_state.h"

/* The newest of the tenant's and of the operator's, so that a search takes a bounded time. */
#define CANDIDATES                                                                                 \
	"WITH candidates AS (SELECT * FROM (SELECT tree, layers, created_at FROM images"           \
	"  WHERE tenant = ?2 ORDER BY created_at DESC LIMIT 256)"                                  \
	" UNION SELECT * FROM (SELECT tree, layers, created_at FROM images"                        \
	"  WHERE tenant = ?3 ORDER BY created_at DESC LIMIT 256)) "

static void find_base(struct manager *manager, const struct caller *caller, const json_t *layers,
		      struct image_kin *kin)
{
	struct error err;

	/* Digests are of one length, so a list without its "]" starts any longer one as text. */
	AUTO_JSON json_t *base = database_row(
		manager->database, &err,
		CANDIDATES "SELECT tree, json_array_length(layers) AS count FROM candidates"
			   " WHERE substr(?1, 1, length(layers) - 1) || ']' = layers"
			   " ORDER BY count DESC LIMIT 1",
		AS_JSON(layers), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT));

	if (!base)
		log_error(&err);
	text_copy(kin->base, sizeof(kin->base), json_text(base, "tree", ""));
	kin->base_layers = json_whole(base, "count");
}

size_t image_catalog_count_held(struct manager *manager, const struct caller *caller,
				const json_t *layers)
{
	struct image_kin kin;

	find_base(manager, caller, layers, &kin);
	return kin.base_layers;
}

void image_catalog_find_kin(struct manager *manager, const struct caller *caller,
			    const json_t *layers, struct image_kin *kin)
{
	struct error err;
	json_t *row;
	size_t i;

	/* For each layer, the image with the fewest others, which hides the least of it. */
	AUTO_JSON json_t *rows = database_rows(
		manager->database, &err,
		CANDIDATES
		"SELECT tree FROM (SELECT tree, min(length(layers))"
		"  FROM candidates, json_each(layers) AS layer"
		"  WHERE layer.value IN (SELECT value FROM json_each(?1)) GROUP BY layer.value)"
		" GROUP BY tree ORDER BY count(*) DESC LIMIT ?4",
		AS_JSON(layers), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT),
		AS_WHOLE(IMAGE_MAX_RELATIVES));

	if (!rows)
		log_error(&err);
	json_array_foreach(rows, i, row)
		text_copy(kin->relatives[i], IMAGE_DIGEST_SIZE, json_text(row, "tree", ""));
	find_base(manager, caller, layers, kin);
}
