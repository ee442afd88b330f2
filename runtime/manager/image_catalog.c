#include "runtime/manager/image_catalog.h"

#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_state.h"

#define DIGEST_PREFIX "sha256:"
#define SHORTEST_DIGEST 12

static const char *const steps[] = {
	/* Tenants that import the same bytes share the tree, and each has a row. */
	"CREATE TABLE images ("
	"  tenant TEXT NOT NULL,"
	"  digest TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  entries INTEGER NOT NULL,"
	"  warnings JSON_TEXT NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  PRIMARY KEY (tenant, digest));"
	"CREATE TABLE image_names ("
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  is_source INTEGER NOT NULL," /* a client's key for a file, which is never listed */
	"  digest TEXT NOT NULL,"
	"  PRIMARY KEY (tenant, name),"
	"  FOREIGN KEY (tenant, digest) REFERENCES images ON DELETE CASCADE);"
	"CREATE TRIGGER forget_images AFTER UPDATE OF removed_at ON tenants BEGIN"
	"  DELETE FROM images WHERE tenant = OLD.name;"
	"END",
	NULL,
};

const struct schema schema_images = { "images", steps };

#define PUBLIC_COLUMNS                                                                             \
	"digest, tenant, bytes, entries, created_at, warnings,"                                    \
	" (SELECT group_concat(name, ' ') FROM (SELECT name FROM image_names AS n"                 \
	"  WHERE n.tenant = images.tenant AND n.digest = images.digest AND NOT is_source"          \
	"  ORDER BY name)) AS names"

static json_t *find_by_name(struct manager *manager, const struct caller *caller, const char *name,
			    struct error *err)
{
	/* A source's key describes a file on its client's machine, so is not shared. */
	return database_row(manager->database, err,
			    "SELECT tenant, digest, NOT is_source AS named FROM image_names"
			    " WHERE name = ?1 AND tenant IN (?2, ?3)"
			    " AND (tenant = ?2 OR NOT is_source) ORDER BY tenant != ?2 LIMIT 1",
			    AS_TEXT(name), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT));
}

static json_t *find_by_digest(struct manager *manager, const struct caller *caller,
			      const char *digits, struct error *err)
{
	if (text_starts_with(digits, DIGEST_PREFIX))
		digits += strlen(DIGEST_PREFIX);
	if (strlen(digits) < SHORTEST_DIGEST || digits[strspn(digits, "0123456789abcdefABCDEF")])
		return json_null();

	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"SELECT tenant, digest FROM images WHERE tenant IN (?2, ?3)"
		" AND digest LIKE '" DIGEST_PREFIX "' || ?1 || '%' ORDER BY tenant != ?2",
		AS_TEXT(digits), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT));
	json_t *first = json_array_get(rows, 0), *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		if (json_equal(json_object_get(row, "digest"), json_object_get(first, "digest")))
			continue;
		error_set(err, ERROR_INVALID, "several images' digests start with %s", digits);
		error_remedy(err, "give more digits");
		return NULL;
	}
	return rows && !first ? json_null() : json_incref(first);
}

/* Returns {tenant, digest, named}. */
static json_t *find(struct manager *manager, const struct caller *caller, const char *reference,
		    struct error *err)
{
	json_t *found = find_by_name(manager, caller, reference, err);

	if (json_is_null(found))
		found = find_by_digest(manager, caller, reference, err);
	if (!json_is_null(found))
		return found;
	error_set(err, ERROR_IMAGE_NOT_FOUND, "there is no image \"%s\"", reference);
	error_remedy(err, "see `sessionctl image ls`; to use a file, write its path, as in ./FILE");
	return NULL;
}

int image_catalog_resolve(struct manager *manager, const struct caller *caller,
			  const char *reference, char digest[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_JSON json_t *found = find(manager, caller, reference, err);

	if (!found)
		return -1;
	text_copy(digest, IMAGE_DIGEST_SIZE, json_text(found, "digest", ""));
	return 0;
}

int image_catalog_choose(struct manager *manager, const struct caller *caller,
			 const char *reference, struct image_choice *choice, struct error *err)
{
	*choice = (struct image_choice){ 0 };
	if (image_catalog_resolve(manager, caller, reference, choice->digest, err) < 0)
		return -1;
	text_copy(choice->tree, sizeof(choice->tree), choice->digest);
	choice->config = json_pack("{s[] ss ss s[] s[]}", "env", "user", "", "working_dir", "",
				   "entrypoint", "cmd");
	return json_built(choice->config, err) ? 0 : -1;
}

void image_choice_clear(struct image_choice *choice)
{
	json_decref(take_ptr(&choice->config));
	json_decref(take_ptr(&choice->layers));
}

/* A tenant counts its own sessions, and the operator everyone's. */
static size_t count_sessions(const struct manager *manager, const struct caller *caller,
			     const char *digest)
{
	const struct session *session;
	size_t count = 0;

	TAILQ_FOREACH(session, &manager->sessions, entry)
		count += strcmp(session->image_digest, digest) == 0 &&
			 (caller_is_operator(caller) ||
			  strcmp(session->creator.tenant, caller->tenant) == 0);
	return count;
}

static void complete(const struct manager *manager, const struct caller *caller, json_t *image)
{
	json_t *names = json_array();

	for (const char *name = json_text(image, "names", ""); *name; name += *name == ' ') {
		size_t length = strcspn(name, " ");

		json_array_append_new(names, json_stringn(name, length));
		name += length;
	}
	json_object_set_new(image, "names", names);
	json_object_set_new(
		image, "sessions",
		json_integer(count_sessions(manager, caller, json_text(image, "digest", ""))));
}

static json_t *describe(struct manager *manager, const struct caller *caller, const json_t *found,
			struct error *err)
{
	json_t *image = database_row(
		manager->database, err,
		"SELECT " PUBLIC_COLUMNS " FROM images WHERE tenant = ? AND digest = ?",
		AS_TEXT(json_text(found, "tenant", "")), AS_TEXT(json_text(found, "digest", "")));

	complete(manager, caller, image);
	return image;
}

json_t *image_catalog_show(struct manager *manager, const struct caller *caller,
			   const char *reference, struct error *err)
{
	AUTO_JSON json_t *found = find(manager, caller, reference, err);

	return found ? describe(manager, caller, found, err) : NULL;
}

json_t *image_catalog_list(struct manager *manager, const struct caller *caller,
			   const struct page *page, struct error *err)
{
	json_t *rows =
		database_rows(manager->database, err,
			      "SELECT " PUBLIC_COLUMNS ", digest || tenant AS place FROM images"
			      " WHERE tenant IN (?, ?) AND place > coalesce(?, '')"
			      " ORDER BY place LIMIT ?",
			      AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT),
			      AS_TEXT(page->after), AS_WHOLE(page->limit + 1));
	json_t *list = page_from_rows(page, rows, "place", err), *image;
	size_t i;

	json_array_foreach(json_object_get(list, "data"), i, image) {
		json_object_del(image, "place");
		complete(manager, caller, image);
	}
	return list;
}

static bool is_wanted(void *context, const char *digest)
{
	struct manager *manager = context;
	struct error err;
	AUTO_JSON json_t *row = database_row(
		manager->database, &err,
		"SELECT 1 FROM images WHERE digest = ?1 UNION ALL"
		" SELECT 1 FROM sessions WHERE ended_at IS NULL AND image_digest = ?1 LIMIT 1",
		AS_TEXT(digest));

	/* When in doubt, it stays. */
	return !json_is_null(row);
}

void image_catalog_sweep(struct manager *manager)
{
	image_store_sweep(manager->images, is_wanted, manager);
}

void image_catalog_collect(struct manager *manager, const char *digest)
{
	struct error err;

	if (!is_wanted(manager, digest) && image_store_remove(manager->images, digest, &err) < 0)
		log_error(&err);
}

static int remove_image(struct manager *manager, const struct caller *caller, const json_t *image,
			struct error *err)
{
	const char *digest = json_text(image, "digest", "");
	int64_t sessions = json_whole(image, "sessions");

	if (sessions > 0) {
		error_set(err, ERROR_CONFLICT, "image %s is in use by %jd session%s", digest,
			  (intmax_t)sessions, sessions == 1 ? "" : "s");
		return error_remedy(err, "destroy them first; `sessionctl ls` lists them");
	}

	/* Durable, or a loss of power could bring back a record with no tree. */
	if (database_begin(manager->database, err) < 0 ||
	    database_end(manager->database,
			 database_run(manager->database, err,
				      "DELETE FROM images WHERE tenant = ? AND digest = ?",
				      AS_TEXT(caller->tenant), AS_TEXT(digest)),
			 err) < 0)
		return -1;
	image_catalog_collect(manager, digest);
	return 0;
}

json_t *image_catalog_remove(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err)
{
	AUTO_JSON json_t *found = find(manager, caller, reference, err);
	AUTO_JSON json_t *image = found ? describe(manager, caller, found, err) : NULL;
	int outcome;

	if (!image)
		return NULL;
	if (strcmp(json_text(image, "tenant", ""), caller->tenant) != 0)
		outcome = error_set(err, ERROR_FORBIDDEN, "image \"%s\" is the operator's",
				    reference);
	else if (json_whole(found, "named") && json_array_size(json_object_get(image, "names")) > 1)
		outcome = database_run(manager->database, err,
				       "DELETE FROM image_names WHERE tenant = ? AND name = ?",
				       AS_TEXT(caller->tenant), AS_TEXT(reference));
	else
		outcome = remove_image(manager, caller, image, err);
	if (outcome < 0)
		return NULL;

	struct error unrecorded;
	if (events_record_for_tenant(manager, caller->tenant, caller, "image.removed",
				     json_pack("{ss sO}", "reference", reference, "digest",
					       json_object_get(image, "digest")),
				     &unrecorded) < 0)
		log_error(&unrecorded);
	return take_ptr(&image);
}
