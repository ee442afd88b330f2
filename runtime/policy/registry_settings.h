/* What a pull is told by its caller and by the operator. docs/registries.md describes the keys. */
#pragma once

#include "runtime/base/fields.h"

#define REGISTRY_CREDENTIAL_MAX_LENGTH 16384

/* Borrowed. At most one kind is given; zeroed, there is none. */
struct registry_credentials {
	const char *username, *password;
	const char *identity_token; /* traded for an access token at the token service */
	const char *registry_token; /* an access token */
};

/* The `registries` key of the config file. Borrowed; zeroed, it has the defaults. */
struct registry_settings {
	json_t *plain_http;      /* a list of host entries */
	const char *authorities; /* a PEM file */
	int64_t stall_timeout_ms;
};

field_reader field_registry_credentials, field_registry_settings;

/* Whether `text` is one word of printable ASCII, and so safe in a header. */
bool registry_token_is_valid(const char *text);
