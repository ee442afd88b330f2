#include "runtime/manager/build_cache.h"

#include <string.h>

#include "images/digest.h"
#include "runtime/base/text.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/schema.h"

static const char *const steps[] = {
	"CREATE TABLE builds ("
	"  tenant TEXT NOT NULL,"
	"  key TEXT NOT NULL,"
	"  digest TEXT NOT NULL,"
	"  PRIMARY KEY (tenant, key),"
	"  FOREIGN KEY (tenant, digest) REFERENCES images ON DELETE CASCADE);"
	"CREATE INDEX builds_by_image ON builds (tenant, digest)",
	NULL,
};

const struct schema schema_builds = { "builds", steps };

int build_cache_key(const struct recipe *recipe, const char *base, bool sealed,
		    char key[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_FREE char *content = recipe_content(recipe, err);
	AUTO_DIGEST struct digest_state *state = content ? digest_begin(err) : NULL;

	if (!state)
		return -1;
	digest_add(state, sealed ? "s" : "o", 1);
	digest_add(state, base, strlen(base) + 1);
	digest_add(state, content, strlen(content));
	return digest_end(state, key, err);
}

int build_cache_find(struct manager *manager, const char *tenant, const char *key,
		     char digest[IMAGE_DIGEST_SIZE], struct error *err)
{
	AUTO_JSON json_t *row = database_row(
		manager->database, err, "SELECT digest FROM builds WHERE tenant = ? AND key = ?",
		AS_TEXT(tenant), AS_TEXT(key));

	if (!json_is_object(row))
		return row ? 0 : -1;
	text_copy(digest, IMAGE_DIGEST_SIZE, json_text(row, "digest", ""));
	return 1;
}

int build_cache_add(struct manager *manager, const char *tenant, const char *key,
		    const char *digest, struct error *err)
{
	return database_run(manager->database, err,
			    "INSERT OR REPLACE INTO builds VALUES (?, ?, ?)", AS_TEXT(tenant),
			    AS_TEXT(key), AS_TEXT(digest));
}
