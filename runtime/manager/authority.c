#include "runtime/manager/authority.h"

#include <openssl/hmac.h>

#include "netns/inspector/protocol.h"
#include "runtime/base/text.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/secret_key.h"

static const struct {
	const char *name, *file;
} variables[] = {
	{ "SSL_CERT_FILE", TRUST_BUNDLE_FILE }, /* OpenSSL, Go and others */
	{ "CURL_CA_BUNDLE", TRUST_BUNDLE_FILE },     { "GIT_SSL_CAINFO", TRUST_BUNDLE_FILE },
	{ "REQUESTS_CA_BUNDLE", TRUST_BUNDLE_FILE }, { "PIP_CERT", TRUST_BUNDLE_FILE },
	{ "CARGO_HTTP_CAINFO", TRUST_BUNDLE_FILE },  { "NODE_EXTRA_CA_CERTS", TRUST_BUNDLE_FILE },
};

_Static_assert(COUNT_OF(variables) <= TRUST_MAX_NAMED, "each variable can name a file");

int authority_derive_key(const struct session *session, struct authority_key *key,
			 struct error *err)
{
	AUTO_KEY struct secret_key root;

	if (secret_key_for_authorities(session->manager, &root, err) < 0)
		return -1;
	if (!HMAC(EVP_sha256(), root.bytes, sizeof(root.bytes), (const uint8_t *)session->id,
		  strlen(session->id), key->bytes, NULL))
		return error_set(err, ERROR_INTERNAL, "cannot derive the session's key");
	return 0;
}

/* The value that the session's settings or its image give the variable, or NULL. */
static const char *given_value(const struct session *session, const char *name)
{
	const json_t *from_image = json_object_get(session->image.config, "env");
	const char *value = NULL;
	json_t *item;
	size_t i;

	json_array_foreach(from_image, i, item) {
		const char *text = json_string_value(item);

		if (text_starts_with(text, name) && text[strlen(name)] == '=')
			value = text + strlen(name) + 1;
	}
	return json_text(session->environment->env, name, value);
}

int authority_prepare(const struct session *session, struct trust_files *trust, struct error *err)
{
	struct authority_key key;

	if (!inspector_is_needed(session))
		return 0;
	if (authority_derive_key(session, &key, err) < 0)
		return -1;
	trust->authority = certificate_of_authority(&key, session->id, err);
	explicit_bzero(&key, sizeof(key));
	trust->fallback = inspector_trust_store(session->manager);
	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *path = given_value(session, variables[i].name);

		if (path)
			trust->named[trust->named_count++] = path;
	}
	return trust->authority ? 0 : -1;
}

void authority_clear(struct trust_files *trust)
{
	free(take_ptr(&trust->authority));
}

bool authority_sets_variable(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(variables); i++)
		if (strcmp(variables[i].name, name) == 0)
			return true;
	return false;
}

void authority_write_variables(const struct session *session, struct command_writer *writer)
{
	char placeholder[PLACEHOLDER_LENGTH + 1];
	json_t *name;
	size_t i;

	for (i = 0; inspector_is_needed(session) && i < COUNT_OF(variables); i++)
		if (!given_value(session, variables[i].name))
			command_writer_add(writer, COMMAND_VARIABLE, "%s=%s", variables[i].name,
					   variables[i].file);
	json_array_foreach(session->environment->secrets, i, name)
		command_writer_add(
			writer, COMMAND_VARIABLE, "%s=%s", json_string_value(name),
			secret_placeholder(placeholder, session->id, json_string_value(name)));
}
