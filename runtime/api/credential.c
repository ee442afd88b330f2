#include "runtime/api/credential.h"

#include <string.h>

#define SCHEME "Bearer "

static const char *refuse(const char *why, struct error *err)
{
	error_set(err, ERROR_UNAUTHORIZED, "%s", why);
	error_remedy(err, "send \"Authorization: Bearer TOKEN\", or set SESSIONCTL_TOKEN; "
			  "`sessionctl token create TENANT` makes one");
	return NULL;
}

/* With one of these, Authorization may name the user that a command runs as. */
static const char *e2b_token(const struct http_head *head)
{
	const char *narrowed = http_header(head, "x-access-token");

	return *narrowed ? narrowed : http_header(head, "x-api-key");
}

static bool has_bearer(const struct http_head *head)
{
	return strncasecmp(http_header(head, "authorization"), SCHEME, strlen(SCHEME)) == 0;
}

bool credential_is_e2b(const struct http_head *head)
{
	return !has_bearer(head) && *e2b_token(head);
}

const char *credential_find(const struct http_head *head, struct error *err)
{
	const char *token = http_header(head, "authorization");

	if (credential_is_e2b(head))
		return strpbrk(e2b_token(head), ", \t")
			       ? refuse("the request has more than one token", err)
			       : e2b_token(head);
	if (!*token)
		return refuse("the request has no token", err);
	if (!has_bearer(head))
		return refuse("the Authorization header holds no bearer token", err);
	token += strlen(SCHEME);
	token += strspn(token, " ");
	if (strpbrk(token, ", \t"))
		return refuse("the Authorization header holds more than one token", err);
	return token;
}
