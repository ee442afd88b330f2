#include "runtime/policy/registry_settings.h"

#include <string.h>

#include "runtime/policy/network_settings.h"

bool registry_token_is_valid(const char *text)
{
	const char *at = text;

	while (*at > ' ' && *at <= '~')
		at++;
	return at > text && !*at;
}

/* No error quotes the value. */
static int read_credential(json_t *value, void *member, struct error *err)
{
	size_t length = json_string_length(value);

	if (!json_is_string(value) || length != strlen(json_string_value(value)) ||
	    length > REGISTRY_CREDENTIAL_MAX_LENGTH)
		return error_set(err, ERROR_INVALID, "expected a string of up to %d bytes",
				 REGISTRY_CREDENTIAL_MAX_LENGTH);
	*(const char **)member = json_string_value(value);
	return 0;
}

int field_registry_credentials(json_t *value, void *member, struct error *err)
{
#define MEMBER(name) offsetof(struct registry_credentials, name)
	static const struct field fields[] = {
		{ "username", read_credential, MEMBER(username) },
		{ "password", read_credential, MEMBER(password) },
		{ "identity_token", read_credential, MEMBER(identity_token) },
		{ "registry_token", read_credential, MEMBER(registry_token) },
		{ 0 },
	};
#undef MEMBER
	const struct registry_credentials *given = member;

	if (!json_is_object(value))
		return error_set(err, ERROR_INVALID, "expected an object");
	if (fields_read(value, fields, member, err) < 0)
		return -1;
	if (!given->username != !given->password ||
	    !!given->username + !!given->identity_token + !!given->registry_token > 1)
		return error_set(err, ERROR_INVALID,
				 "expected \"username\" and \"password\", or \"identity_token\", "
				 "or \"registry_token\"");
	if (given->username && strchr(given->username, ':'))
		return error_set(err, ERROR_INVALID, "username: it cannot hold a colon");
	if (given->registry_token && !registry_token_is_valid(given->registry_token))
		return error_set(err, ERROR_INVALID,
				 "registry_token: expected printable ASCII, with no space");
	return 0;
}

static int read_plain_http(json_t *value, void *member, struct error *err)
{
	struct allowlist *checked = allowlist_new();
	int result = checked ? network_settings_read_hosts(value, checked, LIST_DENY, err)
			     : error_sys(err, "cannot hold the list of hosts");

	allowlist_free(checked);
	*(json_t **)member = value;
	return result;
}

static int read_stall_timeout(json_t *value, void *member, struct error *err)
{
	const int64_t *ms = member;

	if (field_duration(value, member, err) < 0)
		return -1;
	return *ms < 1000 || *ms > 3600000 ? error_set(err, ERROR_INVALID, "expected 1s to 1h") : 0;
}

int field_registry_settings(json_t *value, void *member, struct error *err)
{
#define MEMBER(name) offsetof(struct registry_settings, name)
	static const struct field fields[] = {
		{ "plain_http", read_plain_http, MEMBER(plain_http) },
		{ "authorities", field_string, MEMBER(authorities) },
		{ "stall_timeout", read_stall_timeout, MEMBER(stall_timeout_ms) },
		{ 0 },
	};
#undef MEMBER

	return fields_read(value, fields, member, err);
}
