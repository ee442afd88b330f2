/* A token's random name is the salt of its text, so one that has been revoked never comes back. */
#include "runtime/manager/token_for_use.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "runtime/manager/manager_state.h"

#define NAME_PREFIX "use-"

static int derive(const char *shown, const char *session, const char *name,
		  uint8_t bytes[TOKEN_RANDOM_BYTES], struct error *err)
{
	char salt[IDENTIFIER_SIZE + NAME_MAX_LENGTH + 1];

	snprintf(salt, sizeof(salt), "%s %s", session, name);
	if (!HMAC(EVP_sha256(), shown, strlen(shown), (const uint8_t *)salt, strlen(salt), bytes,
		  NULL))
		return error_set(err, ERROR_INTERNAL, "cannot derive the session's token");
	return 0;
}

/* The last one that the caller was given, if that is still valid. */
static json_t *recall(struct manager *manager, const struct caller *caller, const char *shown,
		      const char *session)
{
	uint8_t bytes[TOKEN_RANDOM_BYTES], digest[TOKEN_DIGEST_SIZE];
	char text[TOKEN_TEXT_SIZE];
	struct caller holder;
	struct error ignored;
	AUTO_JSON json_t *row =
		database_row(manager->database, &ignored,
			     "SELECT name FROM tokens WHERE session = ? AND parent = ?"
			     " AND name LIKE '" NAME_PREFIX "%' ORDER BY number DESC LIMIT 1",
			     AS_TEXT(session), AS_TEXT(caller->token));

	if (!json_is_object(row) ||
	    derive(shown, session, json_text(row, "name", ""), bytes, &ignored) < 0)
		return NULL;
	token_spell(text, bytes);
	if (!SHA256((const uint8_t *)text, strlen(text), digest) ||
	    token_authenticate(manager, digest, &holder, &ignored) < 0)
		return NULL;
	return json_string(text);
}

json_t *token_for_use(struct manager *manager, const struct caller *caller, const char *shown,
		      const char *session, struct error *err)
{
	json_t *earlier = shown ? recall(manager, caller, shown, session) : NULL;
	uint8_t bytes[TOKEN_RANDOM_BYTES];
	char random[IDENTIFIER_SIZE];

	if (earlier || identifier_make(random, err) < 0)
		return earlier;

	AUTO_JSON json_t *request =
		json_built(json_pack("{ss sb ss+}", "session", session, "use_only", true, "name",
				     NAME_PREFIX, random),
			   err);
	if (!request ||
	    (shown && derive(shown, session, json_text(request, "name", ""), bytes, err) < 0))
		return NULL;

	AUTO_JSON json_t *record = shown ? token_create_from(manager, caller, request, bytes, err)
					 : token_create(manager, caller, request, err);
	return record ? json_built(json_incref(json_object_get(record, "token")), err) : NULL;
}
