#include "runtime/manager/token.h"

#include <openssl/sha.h>
#include <sys/random.h>

#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

/* Valid ones, for a tenant as a whole and for each of its sessions. */
#define MOST_TOKENS 1000

/* Likewise of expired and revoked ones, since making a token counts through them all. */
#define DEAD_TOKENS_KEPT 1000

static const char *const steps[] = {
	"CREATE TABLE tokens ("
	"  number INTEGER PRIMARY KEY,"
	"  id TEXT NOT NULL UNIQUE,"
	"  digest TEXT NOT NULL UNIQUE,"
	"  tenant TEXT NOT NULL,"
	"  name TEXT,"
	"  session TEXT,"
	"  use_only FLAG_INTEGER NOT NULL,"
	"  parent TEXT," /* the token that it was made with */
	"  created_at TIME_INTEGER NOT NULL,"
	"  expires_at TIME_INTEGER,"
	"  revoked_at TIME_INTEGER);"
	"CREATE INDEX tokens_by_session ON tokens (session, tenant);"
	"CREATE INDEX tokens_by_parent ON tokens (parent);"
	"CREATE TRIGGER forget_session_tokens AFTER DELETE ON sessions BEGIN"
	"  DELETE FROM tokens WHERE session = OLD.id;"
	"END;"
	"CREATE TRIGGER forget_tenant_tokens AFTER UPDATE OF removed_at ON tenants BEGIN"
	"  DELETE FROM tokens WHERE tenant = OLD.name;"
	"END",
	NULL,
};

const struct schema schema_tokens = { "tokens", steps };

#define PUBLIC_COLUMNS "id, tenant, name, session, use_only, created_at, expires_at, revoked_at"
#define VALID_AT_1 "revoked_at IS NULL AND coalesce(expires_at > ?1, true)"

/* The same answer whatever the cause: its holder may not be its owner. */
static int not_valid(struct error *err)
{
	error_set(err, ERROR_UNAUTHORIZED, "the token is unknown, expired or revoked");
	return error_remedy(err, "ask the operator for one: `sessionctl token create TENANT`");
}

static enum authority authority_of(const json_t *row)
{
	if (json_is_string(json_object_get(row, "session")))
		return json_is_false(json_object_get(row, "use_only")) ? AUTHORITY_SESSION
								       : AUTHORITY_USE;
	return strcmp(json_text(row, "tenant", ""), OPERATOR_TENANT) == 0 ? AUTHORITY_OPERATOR
									  : AUTHORITY_TENANT;
}

int token_authenticate(struct manager *manager, const uint8_t digest[TOKEN_DIGEST_SIZE],
		       struct caller *caller, struct error *err)
{
	char hex[2 * TOKEN_DIGEST_SIZE + 1];

	/* The lookup's timing tells about a digest, which tells nothing about a token. */
	text_hex(hex, digest, TOKEN_DIGEST_SIZE);
	AUTO_JSON json_t *row = database_row(
		manager->database, err,
		"SELECT id, tenant, session, use_only, expires_at + 0 AS expires_ms FROM tokens"
		" WHERE digest = ?2 AND " VALID_AT_1,
		AS_WHOLE(clock_wall_ms()), AS_TEXT(hex));

	if (!json_is_object(row))
		return row ? not_valid(err) : -1;
	*caller = (struct caller){ .authority = authority_of(row),
				   .expires_at = json_whole(row, "expires_ms") };
	text_copy(caller->tenant, sizeof(caller->tenant), json_text(row, "tenant", ""));
	text_copy(caller->session, sizeof(caller->session), json_text(row, "session", ""));
	text_copy(caller->token, sizeof(caller->token), json_text(row, "id", ""));
	snprintf(caller->actor, sizeof(caller->actor), "token:%.*s", IDENTIFIER_LENGTH,
		 caller->token);
	return 0;
}

int token_check(struct manager *manager, const struct caller *caller, struct error *err)
{
	if (!*caller->token)
		return 0;

	AUTO_JSON json_t *row = database_row(manager->database, err,
					     "SELECT 1 FROM tokens WHERE id = ?2 AND " VALID_AT_1,
					     AS_WHOLE(clock_wall_ms()), AS_TEXT(caller->token));
	if (!json_is_object(row))
		return row ? not_valid(err) : -1;
	return 0;
}

struct token_request {
	const char *tenant, *name, *session;
	int64_t ttl_ms;
	bool use_only;
};

/* 0 could be read as "never" or as "at once". */
static int read_ttl(json_t *value, void *member, struct error *err)
{
	if (field_duration(value, member, err) < 0)
		return -1;
	if (*(int64_t *)member > 0)
		return 0;
	error_set(err, ERROR_INVALID, "the duration is too short");
	return error_remedy(err, "leave it out for a token that does not expire");
}

/* Turns the request's names into a tenant and a session's id that the caller has. */
static int settle_scope(struct manager *manager, const struct caller *caller,
			struct token_request *request, struct error *err)
{
	struct caller owner = *caller;

	if (request->use_only && !request->session)
		return error_set(err, ERROR_INVALID, "use_only needs a session");
	if (!request->tenant && !request->session && caller_is_operator(caller)) {
		error_set(err, ERROR_INVALID, "the token has no tenant");
		return error_remedy(err, "name one; \"" OPERATOR_TENANT "\" gives full control");
	}
	if (request->tenant) {
		if (tenant_check_visible(manager, caller, request->tenant, err) < 0 ||
		    !tenant_find(manager, request->tenant, err))
			return -1;
		text_copy(owner.tenant, sizeof(owner.tenant), request->tenant);
		owner.authority = AUTHORITY_TENANT;
	}
	if (!request->session) {
		request->tenant = request->tenant ? request->tenant : caller->tenant;
		return 0;
	}

	const struct session *session = session_find(manager, &owner, request->session, err);
	if (!session)
		return -1;
	request->tenant = session->creator.tenant;
	request->session = session->id;
	return 0;
}

#define IN_SCOPE_2_3 "FROM tokens WHERE session IS ?2 AND tenant = ?3 AND "

static int forget_oldest_dead(struct manager *manager, const struct token_request *request,
			      struct error *err)
{
	return database_run(manager->database, err,
			    "DELETE FROM tokens WHERE number IN (SELECT number " IN_SCOPE_2_3
			    "NOT (" VALID_AT_1 ") ORDER BY number DESC LIMIT -1 OFFSET ?4)",
			    AS_WHOLE(clock_wall_ms()), AS_TEXT(request->session),
			    AS_TEXT(request->tenant), AS_WHOLE(DEAD_TOKENS_KEPT));
}

static int check_room(struct manager *manager, const struct token_request *request,
		      struct error *err)
{
	AUTO_JSON json_t *row = database_row(
		manager->database, err, "SELECT count(*) AS valid " IN_SCOPE_2_3 VALID_AT_1,
		AS_WHOLE(clock_wall_ms()), AS_TEXT(request->session), AS_TEXT(request->tenant));

	if (json_whole(row, "valid") < MOST_TOKENS)
		return row ? 0 : -1;
	error_set(err, ERROR_LIMIT, "there are already %d such tokens", MOST_TOKENS);
	return error_remedy(err, "revoke some, or give them a ttl");
}

/* A token never outlives the one that it was made with. */
static int64_t expiry_of(const struct caller *caller, const struct token_request *request)
{
	int64_t asked = request->ttl_ms ? clock_wall_ms() + request->ttl_ms : 0;

	return !asked || (caller->expires_at && caller->expires_at < asked) ? caller->expires_at
									    : asked;
}

static json_t *insert(struct manager *manager, const struct caller *caller,
		      const struct token_request *request, const char *text, struct error *err)
{
	uint8_t digest[TOKEN_DIGEST_SIZE];
	char id[IDENTIFIER_SIZE], hex[2 * TOKEN_DIGEST_SIZE + 1];

	if (identifier_make(id, err) < 0)
		return NULL;
	if (!SHA256((const uint8_t *)text, strlen(text), digest))
		return json_built(NULL, err);
	text_hex(hex, digest, sizeof(digest));
	if (database_run(manager->database, err,
			 "INSERT INTO tokens (id, digest, tenant, name, session, use_only, parent,"
			 " created_at, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0))",
			 AS_TEXT(id), AS_TEXT(hex), AS_TEXT(request->tenant),
			 AS_TEXT(request->name), AS_TEXT(request->session),
			 AS_WHOLE(request->use_only), AS_TEXT(caller->token),
			 AS_WHOLE(clock_wall_ms()), AS_WHOLE(expiry_of(caller, request))) < 0)
		return NULL;
	return database_row(manager->database, err,
			    "SELECT " PUBLIC_COLUMNS " FROM tokens WHERE id = ?", AS_TEXT(id));
}

/* Ends the transaction that made or changed `record`, with the event that says so. */
static int commit(struct manager *manager, const struct caller *caller, const char *type,
		  json_t *record, struct error *err)
{
	int outcome = -1;

	if (record)
		outcome = events_record_for_tenant(manager, json_text(record, "tenant", ""), caller,
						   type, json_pack("{sO}", "token", record), err);
	return database_end(manager->database, outcome, err);
}

void token_spell(char text[TOKEN_TEXT_SIZE], const uint8_t bytes[TOKEN_RANDOM_BYTES])
{
	text_hex(stpcpy(text, TOKEN_PREFIX), bytes, TOKEN_RANDOM_BYTES);
}

json_t *token_create(struct manager *manager, const struct caller *caller, json_t *document,
		     struct error *err)
{
	uint8_t bytes[TOKEN_RANDOM_BYTES];

	if (getrandom(bytes, sizeof(bytes), 0) == sizeof(bytes))
		return token_create_from(manager, caller, document, bytes, err);
	error_sys(err, "cannot get random bytes for a token");
	return NULL;
}

json_t *token_create_from(struct manager *manager, const struct caller *caller, json_t *document,
			  const uint8_t bytes[TOKEN_RANDOM_BYTES], struct error *err)
{
	static const struct field fields[] = {
		{ "tenant", field_string, offsetof(struct token_request, tenant) },
		{ "name", field_name, offsetof(struct token_request, name) },
		{ "session", field_string, offsetof(struct token_request, session) },
		{ "ttl", read_ttl, offsetof(struct token_request, ttl_ms) },
		{ "use_only", field_bool, offsetof(struct token_request, use_only) },
		{ 0 },
	};
	struct token_request request = { 0 };
	char text[TOKEN_TEXT_SIZE];

	token_spell(text, bytes);
	if (fields_read(document, fields, &request, err) < 0 ||
	    settle_scope(manager, caller, &request, err) < 0 ||
	    forget_oldest_dead(manager, &request, err) < 0 ||
	    check_room(manager, &request, err) < 0 || database_begin(manager->database, err) < 0)
		return NULL;

	AUTO_JSON json_t *record = insert(manager, caller, &request, text, err);
	if (commit(manager, caller, "token.created", record, err) < 0)
		return NULL;
	json_object_set_new(record, "token", json_string(text));
	return take_ptr(&record);
}

json_t *token_list(struct manager *manager, const struct caller *caller, const struct page *page,
		   struct error *err)
{
	AUTO_JSON json_t *last = database_row(
		manager->database, err,
		"SELECT number FROM tokens WHERE id = ?1 AND tenant = coalesce(?2, tenant)",
		AS_TEXT(page->after), AS_TEXT(caller_scope(caller)));

	if (!last)
		return NULL;
	if (page->after && json_is_null(last)) {
		page_refuse_cursor(err);
		return NULL;
	}

	json_t *rows =
		database_rows(manager->database, err,
			      "SELECT " PUBLIC_COLUMNS " FROM tokens"
			      " WHERE tenant = coalesce(?1, tenant) AND number > ?2"
			      " ORDER BY number LIMIT ?3",
			      AS_TEXT(caller_scope(caller)), AS_WHOLE(json_whole(last, "number")),
			      AS_WHOLE(page->limit + 1));
	return page_from_rows(page, rows, "id", err);
}

static json_t *find(struct manager *manager, const struct caller *caller, const char *id,
		    struct error *err)
{
	json_t *row = database_row(manager->database, err,
				   "SELECT " PUBLIC_COLUMNS " FROM tokens WHERE id = ?1"
				   " AND tenant = coalesce(?2, tenant)",
				   AS_TEXT(id), AS_TEXT(caller_scope(caller)));

	if (!json_is_null(row))
		return row;

	/* It is not quoted, in case it is the token itself. */
	error_set(err, ERROR_NOT_FOUND, "there is no token with that id");
	error_remedy(err, "give the id that `sessionctl token ls` shows");
	return NULL;
}

json_t *token_revoke(struct manager *manager, const struct caller *caller, const char *id,
		     struct error *err)
{
	AUTO_JSON json_t *before = find(manager, caller, id, err);
	AUTO_JSON json_t *after = NULL;

	if (!before || database_begin(manager->database, err) < 0)
		return NULL;
	if (database_run(
		    manager->database, err,
		    "WITH RECURSIVE family (id) AS (VALUES (?1) UNION"
		    " SELECT tokens.id FROM tokens JOIN family ON tokens.parent = family.id)"
		    " UPDATE tokens SET revoked_at = ?2 WHERE revoked_at IS NULL AND id IN family",
		    AS_TEXT(id), AS_WHOLE(clock_wall_ms())) >= 0)
		after = find(manager, caller, id, err);
	return commit(manager, caller, "token.revoked", after, err) < 0 ? NULL : take_ptr(&after);
}

int token_revoke_all(struct manager *manager, const struct caller *caller, const char *tenant,
		     struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"SELECT id FROM tokens WHERE tenant = ? AND revoked_at IS NULL", AS_TEXT(tenant));
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		AUTO_JSON json_t *token =
			token_revoke(manager, caller, json_text(row, "id", ""), err);

		if (!token)
			return -1;
	}
	return rows ? 0 : -1;
}

int token_declare(struct manager *manager, const struct caller *caller, const char *name,
		  const char *digest, char id[IDENTIFIER_SIZE], struct error *err)
{
	AUTO_JSON json_t *old =
		database_row(manager->database, err,
			     "SELECT id, tenant = ?2 AND session IS NULL AS fits, name IS ?3 AND"
			     " coalesce(parent, expires_at, revoked_at) IS NULL AS same FROM tokens"
			     " WHERE digest = ?1",
			     AS_TEXT(digest), AS_TEXT(caller->tenant), AS_TEXT(name));
	uint8_t hash[TOKEN_DIGEST_SIZE];

	if (!old)
		return -1;
	if (json_is_object(old) && !json_whole(old, "fits")) {
		error_set(err, ERROR_CONFLICT, "that token is another tenant's, or one session's");
		return error_remedy(err, "make a new token");
	}
	if (!SHA256((const uint8_t *)digest, strlen(digest), hash))
		return error_set(err, ERROR_UNAVAILABLE, "cannot make the token's id");
	text_hex(id, hash, IDENTIFIER_LENGTH / 2);
	if (json_is_object(old))
		text_copy(id, IDENTIFIER_SIZE, json_text(old, "id", ""));
	if (json_whole(old, "same"))
		return 0;
	if (database_begin(manager->database, err) < 0)
		return -1;

	int stored =
		database_run(manager->database, err,
			     "INSERT INTO tokens (id, digest, tenant, name, use_only, created_at)"
			     " VALUES (?1, ?2, ?3, ?4, false, ?5) ON CONFLICT (digest) DO UPDATE"
			     " SET name = ?4, parent = NULL, expires_at = NULL, revoked_at = NULL",
			     AS_TEXT(id), AS_TEXT(digest), AS_TEXT(caller->tenant), AS_TEXT(name),
			     AS_WHOLE(clock_wall_ms()));
	AUTO_JSON json_t *record = stored < 0 ? NULL : find(manager, caller, id, err);
	return commit(manager, caller, "token.created", record, err);
}
