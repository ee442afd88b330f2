#include "runtime/policy/proxy_settings.h"

#include <string.h>
#include <strings.h>

#include "runtime/base/text.h"
#include "runtime/policy/network_settings.h"

#define SCHEME "http://"

struct written {
	const char *url, *user, *password;
	bool resolves;
	json_t *except;
};

static int read_resolve(json_t *value, void *member, struct error *err)
{
	static const char *const choices[] = { "local", "proxy", NULL };
	int choice = field_choice(value, choices, err);

	*(bool *)member = choice == 1;
	return choice < 0 ? -1 : 0;
}

/* No error quotes the URL, since it may hold a password. */
static int read_url(const char *url, struct proxy_server *server, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];
	struct host_pattern peer;

	if (strchr(url, '@')) {
		error_set(err, ERROR_INVALID, "url: it holds credentials");
		return error_remedy(err, "give them as \"user\" and \"password\"");
	}
	if (strncasecmp(url, SCHEME, strlen(SCHEME)) == 0)
		url += strlen(SCHEME);

	size_t length = strcspn(url, "/");
	snprintf(text, sizeof(text), "%.*s", (int)length, url);
	if (strlen(url) > length + 1 || host_pattern_parse(text, &peer, err) < 0 || !peer.port ||
	    !(peer.kind == PATTERN_NAME || peer.prefix_length == 32)) {
		error_set(err, ERROR_INVALID, "url: expected http://HOST:PORT");
		return error_remedy(err,
				    "give the port too; TLS and SOCKS proxies are not offered");
	}
	server->port = peer.port;
	peer.port = 0;
	text_copy(server->host, sizeof(server->host), host_pattern_format(text, &peer));
	return 0;
}

static int read_credentials(const struct written *written, struct proxy_server *server,
			    struct error *err)
{
	if (!written->user && !written->password)
		return 0;
	if (!written->user || !written->password || strchr(written->user, ':'))
		return error_set(err, ERROR_INVALID,
				 "expected both \"user\", with no colon, and \"password\"");
	if (snprintf(server->credentials, sizeof(server->credentials), "%s:%s", written->user,
		     written->password) >= PROXY_CREDENTIALS_SIZE)
		return error_set(err, ERROR_INVALID, "user and password have over %d bytes",
				 PROXY_CREDENTIALS_SIZE - 2);
	return 0;
}

struct allowlist *proxy_settings_exceptions(const struct proxy_settings *settings,
					    struct error *err)
{
	struct allowlist *list = allowlist_new();

	if (!list) {
		error_sys(err, "cannot hold the list of hosts");
	} else if (settings->except &&
		   network_settings_read_hosts(settings->except, list, LIST_DENY, err) < 0) {
		error_prefix(err, "except");
		allowlist_free(take_ptr(&list));
	}
	return list;
}

int field_proxy(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "url", field_string, offsetof(struct written, url) },
		{ "user", field_string, offsetof(struct written, user) },
		{ "password", field_string, offsetof(struct written, password) },
		{ "resolve", read_resolve, offsetof(struct written, resolves) },
		{ "except", field_any, offsetof(struct written, except) },
		{ 0 },
	};
	struct proxy_settings *settings = member;
	struct written written = { .url = "" };

	if (fields_read(value, fields, &written, err) < 0)
		return -1;
	*settings = (struct proxy_settings){ .server.resolves = written.resolves,
					     .except = written.except };
	if (read_url(written.url, &settings->server, err) < 0 ||
	    read_credentials(&written, &settings->server, err) < 0)
		return -1;

	struct allowlist *exceptions = proxy_settings_exceptions(settings, err);
	bool valid = exceptions;
	allowlist_free(exceptions);
	return valid ? 0 : -1;
}
