#include "runtime/manager/secret_store.h"

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/authority.h"
#include "runtime/manager/events.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/secret_request.h"
#include "runtime/manager/secret_seal.h"

#define MAX_SECRETS 1000

static const char *const steps[] = {
	"CREATE TABLE secrets ("
	"  tenant TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  hosts JSON_TEXT NOT NULL,"
	"  version INTEGER NOT NULL,"
	"  created_at TIME_INTEGER NOT NULL,"
	"  updated_at TIME_INTEGER NOT NULL,"
	"  sealed TEXT NOT NULL,"
	"  PRIMARY KEY (tenant, name));"
	"CREATE TRIGGER forget_secrets AFTER UPDATE OF removed_at ON tenants BEGIN"
	"  DELETE FROM secrets WHERE tenant = OLD.name;"
	"END",
	NULL,
};

const struct schema schema_secrets = { "secrets", steps };

/* All but `sealed`. */
#define SELECT_SHOWN "SELECT name, tenant, hosts, version, created_at, updated_at FROM secrets"

/* Passes on a row that exists. */
static json_t *require(json_t *row, const char *name, struct error *err)
{
	if (!json_is_null(row))
		return row;
	error_set(err, ERROR_NOT_FOUND, "there is no secret %s", name);
	error_remedy(err, "make it with `sessionctl secret set %s --host HOST`", name);
	return NULL;
}

json_t *secret_store_show(struct manager *manager, const struct caller *caller, const char *name,
			  struct error *err)
{
	if (secret_name_check(name, err) < 0)
		return NULL;
	return require(database_row(manager->database, err,
				    SELECT_SHOWN " WHERE tenant = ? AND name = ?",
				    AS_TEXT(caller->tenant), AS_TEXT(name)),
		       name, err);
}

json_t *secret_store_list(struct manager *manager, const struct caller *caller,
			  const struct page *page, struct error *err)
{
	json_t *rows = database_rows(
		manager->database, err,
		SELECT_SHOWN " WHERE tenant = ? AND name > coalesce(?, '') ORDER BY name LIMIT ?",
		AS_TEXT(caller->tenant), AS_TEXT(page->after), AS_WHOLE(page->limit + 1));

	return page_from_rows(page, rows, "name", err);
}

/* What a value is bound to, so that whoever can change only the database cannot redirect it. */
static char *describe_context(const char *tenant, const char *name, json_t *hosts,
			      struct error *err)
{
	AUTO_JSON json_t *parts = json_pack("[ssO]", tenant, name, hosts);
	char *context = json_dumps(parts, JSON_COMPACT);

	if (!context)
		json_built(NULL, err);
	return context;
}

static int record(struct manager *manager, const struct caller *caller, const char *type,
		  const json_t *secret, struct error *err)
{
	return events_record_for_tenant(manager, caller->tenant, caller, type,
					json_pack("{sO sO sO}", "name",
						  json_object_get(secret, "name"), "hosts",
						  json_object_get(secret, "hosts"), "version",
						  json_object_get(secret, "version")),
					err);
}

/* Checks that there is room for a new secret, or gives a request the hosts that it left out. */
static int complete(struct manager *manager, const struct caller *caller, const char *name,
		    struct secret_request *request, struct error *err)
{
	AUTO_JSON json_t *old = secret_store_show(manager, caller, name, err);

	if (old && !request->hosts)
		request->hosts = json_incref(json_object_get(old, "hosts"));
	if (old || err->code != ERROR_NOT_FOUND)
		return old ? 0 : -1;
	if (!request->hosts) {
		error_set(err, ERROR_INVALID, "hosts: a new secret needs at least one");
		return error_remedy(err,
				    "name those that may have it, as in --host api.example.com");
	}

	AUTO_JSON json_t *held = database_row(
		manager->database, err, "SELECT count(*) AS count FROM secrets WHERE tenant = ?",
		AS_TEXT(caller->tenant));
	if (!held || json_whole(held, "count") < MAX_SECRETS)
		return held ? 0 : -1;
	error_set(err, ERROR_QUOTA, "a tenant can have %d secrets", MAX_SECRETS);
	return error_remedy(err, "remove one with `sessionctl secret rm`");
}

static json_t *write_row(struct manager *manager, const struct caller *caller, const char *name,
			 const struct secret_request *request, struct error *err)
{
	AUTO_FREE char *context = describe_context(caller->tenant, name, request->hosts, err);
	AUTO_KEY struct secret_key key;

	if (!context || secret_key_for_values(manager, &key, err) < 0)
		return NULL;

	AUTO_FREE char *sealed = secret_seal(&key, context, request->value, request->length, err);
	if (!sealed || database_run(manager->database, err,
				    "INSERT INTO secrets VALUES (?1, ?2, ?3, 1, ?4, ?4, ?5)"
				    " ON CONFLICT DO UPDATE SET hosts = ?3, version = version + 1,"
				    " updated_at = ?4, sealed = ?5",
				    AS_TEXT(caller->tenant), AS_TEXT(name), AS_JSON(request->hosts),
				    AS_WHOLE(clock_wall_ms()), AS_TEXT(sealed)) < 0)
		return NULL;

	AUTO_JSON json_t *secret = secret_store_show(manager, caller, name, err);
	const char *type = json_whole(secret, "version") == 1 ? "secret.created" : "secret.changed";
	return secret && record(manager, caller, type, secret, err) == 0 ? take_ptr(&secret) : NULL;
}

/* A placeholder in one of these would break every command, or all of its TLS. */
static int check_unreserved(const char *name, struct error *err)
{
	if (strcmp(name, "PATH") != 0 && strcmp(name, "HOME") != 0 && strcmp(name, "TERM") != 0 &&
	    !authority_sets_variable(name))
		return 0;
	error_set(err, ERROR_INVALID, "%s is a variable that the runtime sets", name);
	return error_remedy(err, "give the secret another name");
}

/* Inside a larger change, which may yet be undone, that is left to whoever makes it. */
static void announce(struct manager *manager, const char *tenant, const char *name)
{
	if (!database_is_in_transaction(manager->database))
		inspector_refresh_secret(manager, tenant, name);
}

static json_t *put(struct manager *manager, const struct caller *caller, const char *name,
		   json_t *body, struct error *err)
{
	CLEANUP(secret_request_clear) struct secret_request request = { 0 };

	if (secret_name_check(name, err) < 0 || check_unreserved(name, err) < 0 ||
	    secret_request_read(body, &request, err) < 0 ||
	    complete(manager, caller, name, &request, err) < 0 ||
	    database_begin(manager->database, err) < 0)
		return NULL;

	AUTO_JSON json_t *secret = write_row(manager, caller, name, &request, err);
	if (database_end(manager->database, secret ? 0 : -1, err) < 0)
		return NULL;
	announce(manager, caller->tenant, name);
	return take_ptr(&secret);
}

json_t *secret_store_put(struct manager *manager, const struct caller *caller, const char *name,
			 json_t *body, struct error *err)
{
	json_t *secret = put(manager, caller, name, body, err);

	secret_request_wipe(body);
	return secret;
}

json_t *secret_store_remove(struct manager *manager, const struct caller *caller, const char *name,
			    struct error *err)
{
	AUTO_JSON json_t *secret = secret_store_show(manager, caller, name, err);

	if (!secret || database_begin(manager->database, err) < 0)
		return NULL;

	bool done = database_run(manager->database, err,
				 "DELETE FROM secrets WHERE tenant = ? AND name = ?",
				 AS_TEXT(caller->tenant), AS_TEXT(name)) >= 0 &&
		    record(manager, caller, "secret.removed", secret, err) == 0;
	if (database_end(manager->database, done ? 0 : -1, err) < 0)
		return NULL;
	announce(manager, caller->tenant, name);
	return take_ptr(&secret);
}

static int open_row(struct manager *manager, const char *tenant, const json_t *row,
		    struct inspector_secret *out, struct error *err)
{
	json_t *hosts = json_object_get(row, "hosts");
	AUTO_FREE char *context = describe_context(tenant, out->name, hosts, err);
	AUTO_KEY struct secret_key key;
	size_t count = 0;

	if (!context || secret_key_for_values(manager, &key, err) < 0 ||
	    secret_unseal(&key, context, json_text(row, "sealed", ""), out->value, err) < 0)
		return -1;

	/* The seal has shown that these are the hosts that were validated. */
	for (; count < json_array_size(hosts); count++)
		if (host_pattern_parse(json_string_value(json_array_get(hosts, count)),
				       &out->hosts[count], err) < 0)
			return -1;
	out->host_count = count;
	return 0;
}

int secret_store_open(struct manager *manager, const char *tenant, const char *name,
		      struct inspector_secret *out, struct error *err)
{
	AUTO_JSON json_t *row = require(
		database_row(manager->database, err,
			     "SELECT hosts, sealed FROM secrets WHERE tenant = ? AND name = ?",
			     AS_TEXT(tenant), AS_TEXT(name)),
		name, err);

	secret_store_wipe(out);
	text_copy(out->name, sizeof(out->name), name);
	if (!row)
		return -1;
	return open_row(manager, tenant, row, out, err) < 0 ? error_prefix(err, "secret %s", name)
							    : 0;
}

void secret_store_wipe(struct inspector_secret *secret)
{
	explicit_bzero(secret, sizeof(*secret));
}
