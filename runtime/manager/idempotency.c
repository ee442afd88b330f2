#include "runtime/manager/idempotency.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "runtime/base/text.h"
#include "runtime/manager/manager_state.h"

#define LONGEST_KEY 255

static bool sign(char out[IDEMPOTENCY_DIGEST_SIZE], const char *key, const char *text)
{
	unsigned char digest[SHA256_DIGEST_LENGTH];

	if (!text || !HMAC(EVP_sha256(), key, strlen(key), (const unsigned char *)text,
			   strlen(text), digest, NULL))
		return false;
	text_hex(out, digest, sizeof(digest));
	return true;
}

int idempotency_prepare(struct idempotency *out, const char *key, const json_t *request,
			struct error *err)
{
	if (strlen(key) > LONGEST_KEY)
		return error_set(err, ERROR_INVALID, "the idempotency key is over %d bytes",
				 LONGEST_KEY);

	AUTO_FREE char *text = json_dumps(request, JSON_COMPACT | JSON_SORT_KEYS);
	if (sign(out->key_digest, key, "") && sign(out->request_digest, key, text))
		return 0;
	return error_set(err, ERROR_INTERNAL, "cannot make a digest of the request");
}

int idempotency_find(struct manager *manager, const struct caller *caller,
		     const struct idempotency *idempotency, char id[IDENTIFIER_SIZE],
		     struct error *err)
{
	AUTO_JSON json_t *row = database_row(
		manager->database, err,
		"SELECT id, request_digest FROM sessions WHERE tenant = ? AND idempotency_key = ?",
		AS_TEXT(caller->tenant), AS_TEXT(idempotency->key_digest));

	if (!json_is_object(row))
		return row ? 0 : -1;
	text_copy(id, IDENTIFIER_SIZE, json_text(row, "id", ""));
	if (strcmp(json_text(row, "request_digest", ""), idempotency->request_digest) == 0)
		return 1;
	error_set(err, ERROR_CONFLICT, "this idempotency key made session %s, from another request",
		  id);
	return error_remedy(err, "use a new key for each new request");
}
