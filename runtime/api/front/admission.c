#include "runtime/api/front/admission.h"

#include <openssl/evp.h>
#include <string.h>

#include "runtime/api/credential.h"

static bool is_health_check(const struct http_head *head)
{
	return (strcmp(head->method, "GET") == 0 || strcmp(head->method, "HEAD") == 0) &&
	       strcmp(json_string_value(head->target), "/healthz") == 0;
}

int admission_question(const struct http_head *head, uint8_t digest[FRONT_DIGEST_SIZE],
		       struct error *err)
{
	if (is_health_check(head))
		return FRONT_PING;

	const char *token = credential_find(head, err);
	if (!token)
		return -1;
	if (EVP_Digest(token, strlen(token), digest, NULL, EVP_sha256(), NULL) != 1)
		return error_set(err, ERROR_UNAVAILABLE, "cannot digest the token");
	return FRONT_ADMIT;
}
