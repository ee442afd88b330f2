/*
 * An image's record stays while a session uses it, and a tree stays while any record names it.
 * Files that images share are hard links, so removing one tree takes nothing from another.
 */
#include "runtime/base/log.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/manager_state.h"

static bool is_wanted(void *context, const char *tree)
{
	struct manager *manager = context;
	struct error err;
	AUTO_JSON json_t *row = database_row(
		manager->database, &err,
		"SELECT 1 FROM images WHERE tree = ?1 OR scratch = ?1 LIMIT 1", AS_TEXT(tree));

	/* When in doubt, it stays. */
	return !json_is_null(row);
}

void image_catalog_sweep(struct manager *manager)
{
	image_store_sweep(manager->images, is_wanted, manager);
}

void image_catalog_collect(struct manager *manager, const json_t *image)
{
	const char *trees[] = { json_text(image, "tree", NULL), json_text(image, "scratch", NULL) };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(trees); i++)
		if (trees[i] && !is_wanted(manager, trees[i]) &&
		    image_store_remove(manager->images, trees[i], &err) < 0)
			log_error(&err);
}

static int record_removal(struct manager *manager, const struct caller *caller,
			  const char *reference, const char *digest, struct error *err)
{
	return events_record_for_tenant(
		manager, caller->tenant, caller, "image.removed",
		json_pack("{ss ss}", "reference", reference, "digest", digest), err);
}

/* Adds the image's trees to `freed`. Within a transaction. */
static int delete_record(struct manager *manager, const struct caller *caller,
			 const char *reference, const char *digest, json_t *freed,
			 struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"DELETE FROM images WHERE tenant = ? AND digest = ? RETURNING tree, scratch",
		AS_TEXT(caller->tenant), AS_TEXT(digest));

	if (!rows)
		return -1;
	json_array_extend(freed, rows);
	return record_removal(manager, caller, reference, digest, err);
}

/* `reference` is what the caller asked for, or NULL. */
static int remove_images(struct manager *manager, const struct caller *caller, const json_t *images,
			 const char *reference, struct error *err)
{
	AUTO_JSON json_t *freed = json_array();
	int outcome = 0;

	/* Durable, or a loss of power could bring back a record with no tree. */
	if (database_begin(manager->database, err) < 0)
		return -1;
	for (size_t i = 0; outcome == 0 && i < json_array_size(images); i++) {
		const char *digest = json_text(json_array_get(images, i), "digest", "");

		outcome = delete_record(manager, caller, reference ?: digest, digest, freed, err);
	}
	if (database_end(manager->database, outcome, err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(freed); i++)
		image_catalog_collect(manager, json_array_get(freed, i));
	return 0;
}

static int remove_name(struct manager *manager, const struct caller *caller, const char *reference,
		       const char *name, const char *digest, struct error *err)
{
	if (declared_check_changeable(manager, caller, DECLARED_IMAGE, name, err) < 0 ||
	    database_begin(manager->database, err) < 0)
		return -1;

	int outcome = database_run(manager->database, err,
				   "DELETE FROM image_names WHERE tenant = ? AND name = ?",
				   AS_TEXT(caller->tenant), AS_TEXT(name));
	if (outcome >= 0)
		outcome = record_removal(manager, caller, reference, digest, err);
	return database_end(manager->database, outcome, err);
}

static int check_no_name_is_declared(struct manager *manager, const struct caller *caller,
				     const json_t *image, struct error *err)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(image, "names"), i, name)
		if (declared_check_changeable(manager, caller, DECLARED_IMAGE,
					      json_string_value(name), err) < 0)
			return -1;
	return 0;
}

static int remove_reference(struct manager *manager, const struct caller *caller,
			    const char *reference, json_t *image, struct error *err)
{
	const char *digest = json_text(image, "digest", "");
	int64_t sessions = json_whole(image, "sessions");
	char name[IMAGE_NAME_MAX_LENGTH + 1];

	if (strcmp(json_text(image, "tenant", ""), caller->tenant) != 0)
		return error_set(err, ERROR_FORBIDDEN, "image \"%s\" is the operator's", reference);
	if (json_array_size(json_object_get(image, "names")) > 1 &&
	    image_catalog_is_own_name(manager, caller, reference, name))
		return remove_name(manager, caller, reference, name, digest, err);
	if (check_no_name_is_declared(manager, caller, image, err) < 0)
		return -1;
	if (sessions > 0) {
		error_set(err, ERROR_CONFLICT, "image %s is in use by %jd session%s", digest,
			  (intmax_t)sessions, sessions == 1 ? "" : "s");
		return error_remedy(err, "destroy them first; `sessionctl ls` lists them");
	}

	AUTO_JSON json_t *images = json_built(json_pack("[O]", image), err);
	return images ? remove_images(manager, caller, images, reference, err) : -1;
}

json_t *image_catalog_remove(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err)
{
	AUTO_JSON json_t *image = image_catalog_show(manager, caller, reference, err);

	if (!image || remove_reference(manager, caller, reference, image, err) < 0)
		return NULL;
	return take_ptr(&image);
}

/* One call's worth, so that the manager's pause and memory are bounded. */
#define MOST_PRUNED 256

json_t *image_catalog_prune(struct manager *manager, const struct caller *caller, bool all,
			    struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"SELECT digest FROM images WHERE tenant = ?1 AND (?2 OR digest NOT IN"
		"  (SELECT digest FROM image_names WHERE tenant = ?1 AND NOT is_source))"
		" AND digest NOT IN (SELECT n.digest FROM declared JOIN image_names AS n"
		"  USING (tenant, name) WHERE tenant = ?1 AND kind = ?5)"
		" AND digest NOT IN (SELECT image_digest FROM sessions"
		"  WHERE ended_at IS NULL AND tenant = coalesce(?3, tenant)) LIMIT ?4",
		AS_TEXT(caller->tenant), AS_WHOLE(all), AS_TEXT(caller_scope(caller)),
		AS_WHOLE(MOST_PRUNED),
		AS_TEXT(manager->declared ? declaration_key(DECLARED_IMAGE) : NULL));
	AUTO_JSON json_t *unused = json_array();
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		AUTO_JSON json_t *image =
			image_catalog_show(manager, caller, json_text(row, "digest", ""), err);

		if (!image)
			return NULL;

		/* A session may be starting, and not yet be in the database. */
		if (json_whole(image, "sessions") == 0)
			json_array_append(unused, image);
	}
	if (!rows || remove_images(manager, caller, unused, NULL, err) < 0)
		return NULL;
	return json_built(json_pack("{sO sb}", "removed", unused, "more",
				    json_array_size(rows) == MOST_PRUNED),
			  err);
}
