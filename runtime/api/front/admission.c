#include "runtime/api/front/admission.h"

#include <openssl/evp.h>
#include <string.h>

#include "runtime/api/credential.h"

static bool is_health_check(const struct http_head *head)
{
	return (strcmp(head->method, "GET") == 0 || strcmp(head->method, "HEAD") == 0) &&
	       strcmp(json_string_value(head->target), "/healthz") == 0;
}

int admission_check_local_host(const struct http_head *head, struct error *err)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };
	const char *host = http_header(head, "host");

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (strncasecmp(host, names[i], strlen(names[i])) != 0)
			continue;

		/* Any port, since it may have been forwarded. */
		const char *rest = host + strlen(names[i]);
		if (*rest == ':')
			rest += 1 + strspn(rest + 1, "0123456789");
		if (!*rest)
			return 0;
	}
	error_set(err, ERROR_FORBIDDEN, "this console answers only to 127.0.0.1 and localhost");
	return error_remedy(err, "open the address that `sessionctl console` printed");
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
