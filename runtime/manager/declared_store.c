#include "runtime/manager/declared_store.h"

#include <openssl/crypto.h>

#include "netns/inspector/protocol.h"
#include "runtime/base/text.h"
#include "runtime/manager/environment_store.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/secret_request.h"
#include "runtime/manager/secret_store.h"
#include "runtime/manager/tenant_state.h"
#include "runtime/manager/token.h"

static const char *const steps[] = {
	"CREATE TABLE declared ("
	"  kind TEXT NOT NULL,"
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  wanted FLAG_INTEGER NOT NULL," /* false only while the files are being applied */
	"  pulled TEXT,"                  /* of an image: the reference, and what it gave */
	"  digest TEXT,"
	"  PRIMARY KEY (kind, name, tenant))",
	NULL,
};

const struct schema schema_declared = { "declared", steps };

/* An entry, or a row of the table. */
struct change {
	struct manager *manager;
	struct caller caller; /* acts for the tenant */
	const char *name;
	json_t *body;
	char id[IDENTIFIER_SIZE]; /* a token's, which the table has in place of its name */
	json_t *secrets;          /* the [tenant, name] of each that has changed */
};

static int put_tenant(struct change *change, struct error *err)
{
	return tenant_declare(change->manager, &CALLER_DECLARED, change->name, change->body, err);
}

/* Its sessions, volumes and images cannot be made again, so they stay. Nobody can reach them. */
static int drop_tenant(struct change *change, struct error *err)
{
	return token_revoke_all(change->manager, &CALLER_DECLARED, change->name, err);
}

static int put_token(struct change *change, struct error *err)
{
	return token_declare(change->manager, &change->caller, change->name,
			     json_text(change->body, "sha256", ""), change->id, err);
}

/* Takes the reply to a removal. What is gone already is no fault. */
static int removed(json_t *reply, const struct error *err)
{
	bool done = reply || err->code == ERROR_NOT_FOUND;

	json_decref(reply);
	return done ? 0 : -1;
}

static int drop_token(struct change *change, struct error *err)
{
	return removed(token_revoke(change->manager, &change->caller, change->name, err), err);
}

static bool secret_is_current(const struct change *change)
{
	CLEANUP(secret_request_clear) struct secret_request request = { 0 };
	CLEANUP(secret_store_wipe) struct inspector_secret stored;
	struct error unused;
	AUTO_JSON json_t *shown =
		secret_store_show(change->manager, &change->caller, change->name, &unused);

	return shown && secret_request_read(change->body, &request, &unused) == 0 &&
	       json_equal(request.hosts, json_object_get(shown, "hosts")) &&
	       secret_store_open(change->manager, change->caller.tenant, change->name, &stored,
				 &unused) == 0 &&
	       strlen(stored.value) == request.length &&
	       CRYPTO_memcmp(stored.value, request.value, request.length) == 0;
}

static int note_secret(const struct change *change, struct error *err)
{
	return json_array_append_new(
		change->secrets,
		json_built(json_pack("[ss]", change->caller.tenant, change->name), err));
}

static int put_secret(struct change *change, struct error *err)
{
	if (secret_is_current(change))
		return 0;

	AUTO_JSON json_t *secret =
		secret_store_put(change->manager, &change->caller, change->name, change->body, err);
	return secret ? note_secret(change, err) : -1;
}

static int drop_secret(struct change *change, struct error *err)
{
	if (removed(secret_store_remove(change->manager, &change->caller, change->name, err), err) <
	    0)
		return -1;
	return note_secret(change, err);
}

static int put_environment(struct change *change, struct error *err)
{
	struct environment_change put = { .document = change->body, .name = change->name };
	AUTO_JSON json_t *shown =
		environment_store_put(change->manager, &change->caller, &put, err);

	return shown ? 0 : -1;
}

static int drop_environment(struct change *change, struct error *err)
{
	return removed(
		environment_store_remove(change->manager, &change->caller, change->name, err), err);
}

typedef int change_maker(struct change *change, struct error *err);

static const struct {
	change_maker *put, *drop;
} kinds[DECLARED_KIND_COUNT] = {
	[DECLARED_TENANT] = { put_tenant, drop_tenant },
	[DECLARED_TOKEN] = { put_token, drop_token },
	[DECLARED_SECRET] = { put_secret, drop_secret },
	[DECLARED_ENVIRONMENT] = { put_environment, drop_environment },
};

static struct change change_of(struct manager *manager, const json_t *entry, json_t *secrets)
{
	struct change change = { .manager = manager,
				 .caller = CALLER_DECLARED,
				 .name = json_text(entry, "name", ""),
				 .body = json_object_get(entry, "body"),
				 .secrets = secrets };

	text_copy(change.caller.tenant, TENANT_SIZE, json_text(entry, "tenant", ""));
	if (strcmp(change.caller.tenant, OPERATOR_TENANT) != 0)
		change.caller.authority = AUTHORITY_TENANT;
	return change;
}

static int put(struct change *change, enum declared_kind kind, struct error *err)
{
	const char *tenant = change->caller.tenant;
	int known =
		kind == DECLARED_TENANT || caller_is_operator(&change->caller)
			? 1
			: declared_store_has(change->manager, DECLARED_TENANT, tenant, tenant, err);

	if (known == 0) {
		error_set(err, ERROR_INVALID, "no file declares the tenant \"%s\"", tenant);
		return error_remedy(err, "add it under \"tenants\"");
	}
	if (known < 0 || (kinds[kind].put && kinds[kind].put(change, err) < 0))
		return -1;

	int claimed = database_run(change->manager->database, err,
				   "INSERT INTO declared (kind, tenant, name, wanted)"
				   " VALUES (?, ?, ?, true)"
				   " ON CONFLICT DO UPDATE SET wanted = true WHERE NOT wanted",
				   AS_TEXT(declaration_key(kind)), AS_TEXT(tenant),
				   AS_TEXT(*change->id ? change->id : change->name));
	return claimed == 0 ? error_set(err, ERROR_INVALID, "it is declared twice") : claimed;
}

static int put_all(struct manager *manager, enum declared_kind kind, const json_t *entries,
		   json_t *secrets, struct error *err)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		struct change change = change_of(manager, entry, secrets);

		if (json_whole(entry, "kind") == kind && put(&change, kind, err) < 0)
			return error_prefix(err, "%s: %s: %s", json_text(entry, "where", ""),
					    declaration_key(kind), change.name);
	}
	return 0;
}

static int drop_unwanted(struct manager *manager, enum declared_kind kind, json_t *secrets,
			 struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"DELETE FROM declared WHERE kind = ? AND NOT wanted RETURNING tenant, name",
		AS_TEXT(declaration_key(kind)));
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		struct change change = change_of(manager, row, secrets);

		if (kinds[kind].drop && kinds[kind].drop(&change, err) < 0)
			return error_prefix(err, "cannot remove %s from the %s", change.name,
					    declaration_key(kind));
	}
	return rows ? 0 : -1;
}

static int apply(struct manager *manager, const json_t *entries, json_t *secrets, struct error *err)
{
	if (database_run(manager->database, err, "UPDATE declared SET wanted = false") < 0)
		return -1;
	for (int kind = 0; kind < DECLARED_KIND_COUNT; kind++)
		if (put_all(manager, kind, entries, secrets, err) < 0 ||
		    drop_unwanted(manager, kind, secrets, err) < 0)
			return -1;
	return 0;
}

int declared_store_apply(struct manager *manager, json_t *entries, struct error *err)
{
	AUTO_JSON json_t *secrets = json_built(json_array(), err);
	const json_t *item;
	size_t i;

	if (!secrets || database_begin(manager->database, err) < 0)
		return -1;
	if (database_end(manager->database, apply(manager, entries, secrets, err), err) < 0) {
		json_array_foreach(entries, i, item)
			if (json_whole(item, "kind") == DECLARED_TENANT)
				tenant_reload(manager, json_text(item, "name", ""));
		return -1;
	}
	json_array_foreach(secrets, i, item)
		inspector_refresh_secret(manager, json_string_value(json_array_get(item, 0)),
					 json_string_value(json_array_get(item, 1)));
	return 0;
}

int declared_store_has(struct manager *manager, enum declared_kind kind, const char *tenant,
		       const char *name, struct error *err)
{
	AUTO_JSON json_t *row =
		database_row(manager->database, err,
			     "SELECT 1 FROM declared WHERE kind = ? AND name = ? AND tenant = "
			     "coalesce(?, tenant)",
			     AS_TEXT(declaration_key(kind)), AS_TEXT(name), AS_TEXT(tenant));

	return row ? json_is_object(row) : -1;
}

bool declared_store_is_filled(struct manager *manager)
{
	struct error unused;
	AUTO_JSON json_t *row =
		database_row(manager->database, &unused, "SELECT 1 FROM declared LIMIT 1");

	return json_is_object(row);
}

bool declared_store_has_pulled(struct manager *manager, const char *name, const char *reference)
{
	struct error unused;
	AUTO_JSON json_t *row = database_row(
		manager->database, &unused,
		"SELECT digest FROM declared WHERE kind = ? AND name = ? AND pulled = ?",
		AS_TEXT(declaration_key(DECLARED_IMAGE)), AS_TEXT(name), AS_TEXT(reference));
	AUTO_JSON json_t *image = image_catalog_record(manager, &CALLER_DECLARED, name, &unused);

	return json_equal(json_object_get(row, "digest"), json_object_get(image, "digest"));
}

int declared_store_note_pull(struct manager *manager, const char *name, const char *reference,
			     const char *digest, struct error *err)
{
	return database_run(
		manager->database, err,
		"UPDATE declared SET pulled = ?, digest = ? WHERE kind = ? AND name = ?",
		AS_TEXT(reference), AS_TEXT(digest), AS_TEXT(declaration_key(DECLARED_IMAGE)),
		AS_TEXT(name));
}
