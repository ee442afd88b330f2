#include "runtime/manager/image_catalog.h"

#include "images/digest.h"
#include "runtime/base/text.h"
#include "runtime/manager/build.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_state.h"

#define SHORTEST_DIGEST 12

static const char *const steps[] = {
	/* Tenants that import the same root filesystem share the tree, and each has a row. */
	"CREATE TABLE images ("
	"  tenant TEXT NOT NULL,"
	"  digest TEXT NOT NULL,"
	"  tree TEXT NOT NULL,"
	"  scratch TEXT," /* a second tree */
	"  platform TEXT NOT NULL,"
	"  config JSON_TEXT NOT NULL,"
	"  layers JSON_TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  entries INTEGER NOT NULL,"
	"  warnings JSON_TEXT NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  PRIMARY KEY (tenant, digest));"
	"CREATE INDEX images_by_tree ON images (tree);"
	"CREATE INDEX images_by_scratch ON images (scratch);"
	"CREATE INDEX images_by_age ON images (tenant, created_at);"
	"CREATE TABLE image_names ("
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  is_source INTEGER NOT NULL," /* a client's key for a file, which is never listed */
	"  digest TEXT NOT NULL,"
	"  PRIMARY KEY (tenant, name),"
	"  FOREIGN KEY (tenant, digest) REFERENCES images ON DELETE CASCADE);"
	"CREATE INDEX image_names_by_image ON image_names (tenant, digest);"
	"CREATE TRIGGER forget_images AFTER UPDATE OF removed_at ON tenants BEGIN"
	"  DELETE FROM images WHERE tenant = OLD.name;"
	"END",
	NULL,
};

const struct schema schema_images = { "images", steps };

#define PUBLIC_COLUMNS                                                                             \
	"digest, tenant, bytes, entries, created_at, warnings, platform, config, layers, scratch," \
	" (SELECT group_concat(name, ' ') FROM (SELECT name FROM image_names AS n"                 \
	"  WHERE n.tenant = images.tenant AND n.digest = images.digest AND NOT is_source"          \
	"  ORDER BY name)) AS names"

static json_t *find_by_name(struct manager *manager, const struct caller *caller, const char *name,
			    struct error *err)
{
	/*
	 * A name is also tried as docker would complete or shorten it. A source's key describes a
	 * file on its client's machine, so is not shared.
	 */
	return database_row(
		manager->database, err,
		"SELECT tenant, digest, iif(is_source, NULL, name) AS name FROM image_names"
		" WHERE name IN (?1, ?4, ?4 || ':latest',"
		"  iif(?4 GLOB '*:latest', substr(?4, 1, length(?4) - 7), NULL))"
		" AND tenant IN (?2, ?3)"
		" AND (NOT is_source OR (tenant = ?2 AND name = ?1))"
		" ORDER BY tenant != ?2, name != ?1, length(name) LIMIT 1",
		AS_TEXT(name), AS_TEXT(caller->tenant), AS_TEXT(OPERATOR_TENANT),
		AS_TEXT(image_name_shorten(name)));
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

/* Returns {tenant, digest}, with the `name` if that is what matched. */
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

bool image_catalog_is_own_name(struct manager *manager, const struct caller *caller,
			       const char *reference, char name[IMAGE_NAME_MAX_LENGTH + 1])
{
	struct error unused;
	AUTO_JSON json_t *found = find_by_name(manager, caller, reference, &unused);

	text_copy(name, IMAGE_NAME_MAX_LENGTH + 1, json_text(found, "name", ""));
	return *name && strcmp(json_text(found, "tenant", ""), caller->tenant) == 0;
}

json_t *image_catalog_record(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err)
{
	AUTO_JSON json_t *found = find(manager, caller, reference, err);
	if (!found)
		return NULL;

	json_t *image = database_row(
		manager->database, err,
		"SELECT digest, tree, scratch, platform, config, layers,"
		" coalesce(?3, (SELECT min(name) FROM image_names"
		"  WHERE tenant = ?1 AND digest = ?2 AND NOT is_source)) AS names"
		" FROM images WHERE tenant = ?1 AND digest = ?2",
		AS_TEXT(json_text(found, "tenant", "")), AS_TEXT(json_text(found, "digest", "")),
		AS_TEXT(json_text(found, "name", NULL)));

	json_object_set_new(image, "names", json_pack("[s*]", json_text(image, "names", NULL)));
	return image;
}

int image_catalog_choose(struct manager *manager, const struct caller *caller,
			 const char *reference, struct image_choice *choice, struct error *err)
{
	AUTO_JSON json_t *image = image_catalog_record(manager, caller, reference, err);

	*choice = (struct image_choice){ .config = json_incref(json_object_get(image, "config")) };
	text_copy(choice->digest, sizeof(choice->digest), json_text(image, "digest", ""));
	text_copy(choice->tree, sizeof(choice->tree), json_text(image, "tree", ""));
	text_copy(choice->scratch, sizeof(choice->scratch), json_text(image, "scratch", ""));
	return image ? 0 : -1;
}

void image_choice_clear(struct image_choice *choice)
{
	json_decref(take_ptr(&choice->config));
}

/* A tenant counts its own, and the operator everyone's, with those that wait to start from it. */
static size_t count_sessions(const struct manager *manager, const struct caller *caller,
			     const char *digest)
{
	const struct session *session;
	size_t count = build_count_waiters(manager, caller_scope(caller), digest);

	TAILQ_FOREACH(session, &manager->sessions, entry)
		count += strcmp(session->image.digest, digest) == 0 &&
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
	json_object_set_new(image, "has_scratch", json_boolean(json_text(image, "scratch", NULL)));
	json_object_del(image, "scratch");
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
