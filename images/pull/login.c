#include "images/pull/login.h"

#include <openssl/evp.h>
#include <stdarg.h>
#include <string.h>

#include "images/pull/challenge.h"
#include "runtime/base/units.h"

#define MAX_TOKEN_REPLY MIB
#define MAX_TOKEN (64 * KIB)

PRINTF(2, 3) static char *format_text(struct error *err, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		error_sys(err, "cannot hold the request");
	return length < 0 ? NULL : text;
}

static char *basic_line(const struct registry_credentials *credentials, struct error *err)
{
	static unsigned char encoded[3 * REGISTRY_CREDENTIAL_MAX_LENGTH];
	AUTO_FREE char *pair =
		format_text(err, "%s:%s", credentials->username, credentials->password);

	if (!pair)
		return NULL;
	EVP_EncodeBlock(encoded, (unsigned char *)pair, strlen(pair));
	return format_text(err, "Authorization: Basic %s", encoded);
}

static char *bearer_line(const char *token, struct error *err)
{
	if (registry_token_is_valid(token) && strlen(token) <= MAX_TOKEN)
		return format_text(err, "Authorization: Bearer %s", token);
	error_set(err, ERROR_INVALID, "its reply holds no usable token");
	return NULL;
}

/* Leaves out a value that is NULL or empty. On failure `*form` becomes NULL, and stays so. */
static void add_field(char **form, const char *key, const char *value, struct error *err)
{
	if (!*form || !value || !*value)
		return;

	AUTO_FREE char *old = *form;
	AUTO_FREE char *escaped = curl_easy_escape(NULL, value, 0);
	*form = escaped ? format_text(err, "%s%s%s=%s", old, *old ? "&" : "", key, escaped) : NULL;
	if (!escaped)
		error_sys(err, "cannot hold the request");
}

/* OAuth takes the scopes in one field, and docker's GET takes a field for each. */
static char *token_form(const struct pull_request *request, struct challenge *challenge,
			struct error *err)
{
	const char *identity = request->credentials.identity_token;
	char *form = format_text(err, "%s", identity ? "grant_type=refresh_token" : "");

	if (!*challenge->scope)
		snprintf(challenge->scope, sizeof(challenge->scope), "repository:%s:pull",
			 request->reference.repository);
	add_field(&form, "service", challenge->service, err);
	for (char *scopes = challenge->scope; scopes;)
		add_field(&form, "scope", strsep(&scopes, identity ? "" : " "), err);
	add_field(&form, "account", request->credentials.username, err);
	add_field(&form, "client_id", "sessiond", err);
	add_field(&form, "refresh_token", identity, err);
	return form;
}

static char *read_token(const struct download *body, struct error *err)
{
	AUTO_JSON json_t *document =
		body->received ? json_loadb(body->bytes, body->received, 0, NULL) : NULL;
	const char *token = json_text(document, "token", "");

	return bearer_line(*token ? token : json_text(document, "access_token", ""), err);
}

static char *ask_for_token(struct client *client, const struct endpoint *registry,
			   struct challenge *challenge, struct reply *reply, struct error *err)
{
	const struct registry_credentials *credentials = &client->request->credentials;
	AUTO_DOWNLOAD struct download body = { .limit = MAX_TOKEN_REPLY };
	AUTO_FREE char *form = token_form(client->request, challenge, err);
	AUTO_FREE char *url = NULL, *basic = NULL;
	struct transfer transfer = { .url = challenge->realm, .body = &body };

	if (!form || (credentials->username && !(basic = basic_line(credentials, err))))
		return NULL;
	transfer.authorization = basic;
	if (credentials->identity_token)
		transfer.form = form;
	else
		transfer.url = url = format_text(err, "%s%s%s", challenge->realm,
						 strchr(challenge->realm, '?') ? "&" : "?", form);
	if (!transfer.url || fetch_run(client, registry, &transfer, reply, err) < 0)
		return NULL;
	if (fetch_check_status(reply, err) == 0)
		return read_token(&body, err);

	/* OAuth refuses a grant with a 400. */
	if (err->code == ERROR_FORBIDDEN || (reply->status == 400 && transfer.form))
		login_advise(client->request, err);
	return NULL;
}

int login_advise(const struct pull_request *request, struct error *err)
{
	const struct registry_credentials *given = &request->credentials;

	err->code = ERROR_FORBIDDEN;
	if (given->username || given->identity_token || given->registry_token)
		return error_remedy(err,
				    "the credentials were refused, or give no access to it: check "
				    "the name, or run `docker login %.100s` again",
				    request->reference.registry);
	return error_remedy(err,
			    "it needs credentials, or does not exist: check the name, or run "
			    "`docker login %.100s`",
			    request->reference.registry);
}

char *login_answer(struct client *client, const struct endpoint *registry, struct reply *reply,
		   struct error *err)
{
	const struct registry_credentials *credentials = &client->request->credentials;
	struct challenge challenge = { 0 };
	const char *header;

	for (size_t i = 0; (header = transfer_header(client, "WWW-Authenticate", i)); i++)
		challenge_parse(header, &challenge);
	if (challenge.scheme == CHALLENGE_NONE) {
		error_set(err, ERROR_FORBIDDEN,
			  "%s answered 401, and offers neither Basic nor Bearer", registry->name);
		return NULL;
	}
	if (challenge.scheme == CHALLENGE_BASIC && credentials->username)
		return basic_line(credentials, err);
	if (challenge.scheme == CHALLENGE_BASIC) {
		error_set(err, ERROR_FORBIDDEN, "%s asks for a user name and password",
			  registry->name);
		login_advise(client->request, err);
		return NULL;
	}
	if (credentials->registry_token)
		return bearer_line(credentials->registry_token, err);

	char *line = ask_for_token(client, registry, &challenge, reply, err);
	if (!line)
		error_prefix(err, "the token service");
	return line;
}
