#include "runtime/api/front/admission.h"

#include <openssl/evp.h>
#include <string.h>

#define SCHEME "Bearer "

static bool is_health_check(const struct http_head *head)
{
	return (strcmp(head->method, "GET") == 0 || strcmp(head->method, "HEAD") == 0) &&
	       strcmp(json_string_value(head->target), "/healthz") == 0;
}

static int refuse(const char *why, struct error *err)
{
	error_set(err, ERROR_UNAUTHORIZED, "%s", why);
	return error_remedy(err, "send \"Authorization: Bearer TOKEN\", or set SESSIONCTL_TOKEN; "
				 "`sessionctl token create TENANT` makes one");
}

int admission_question(const struct http_head *head, uint8_t digest[FRONT_DIGEST_SIZE],
		       struct error *err)
{
	const char *token = http_header(head, "authorization");

	if (is_health_check(head))
		return FRONT_PING;
	if (!*token)
		return refuse("the request has no token", err);
	if (strncasecmp(token, SCHEME, strlen(SCHEME)) != 0)
		return refuse("the Authorization header holds no bearer token", err);
	token += strlen(SCHEME);
	token += strspn(token, " ");
	if (strpbrk(token, ", \t"))
		return refuse("the Authorization header holds more than one token", err);
	if (EVP_Digest(token, strlen(token), digest, NULL, EVP_sha256(), NULL) != 1)
		return error_set(err, ERROR_UNAVAILABLE, "cannot digest the token");
	return FRONT_ADMIT;
}
