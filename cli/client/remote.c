#include "cli/client/remote.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <string.h>

#include "cli/client/variable.h"
#include "runtime/base/units.h"

#define BLANKS " \t\r\n"

/* Less the blanks around it, which a file's last line brings along. */
static bool copy_word(char *out, size_t size, const char *text)
{
	const char *start = text + strspn(text, BLANKS);
	size_t length = 0;

	while (start[length] > ' ' && start[length] < 0x7f)
		length++;
	if (length == 0 || length >= size || start[length + strspn(start + length, BLANKS)])
		return false;
	memcpy(out, start, length);
	out[length] = '\0';
	return true;
}

static int bad_url(const char *why, struct error *err)
{
	error_set(err, ERROR_INVALID, "%s", why);
	return error_remedy(err, "write a URL such as https://node.example.com:8443");
}

static int read_port(struct remote *remote, const char *text, struct error *err)
{
	int port = remote->is_https ? 443 : 80;

	if (*text)
		port = *text == ':' ? units_parse_port(text + 1, strlen(text + 1)) : -1;
	if (port <= 0)
		return bad_url("expected a port from 1 to 65535, and brackets around IPv6", err);
	snprintf(remote->port, sizeof(remote->port), "%hu", (unsigned short)port);
	return 0;
}

static int read_authority(struct remote *remote, struct error *err)
{
	bool is_ipv6 = remote->authority[0] == '[';
	const char *host = remote->authority + is_ipv6;
	size_t length = strcspn(host, is_ipv6 ? "]" : ":");
	struct in6_addr address;

	if (length == 0 || length >= sizeof(remote->host))
		return bad_url("expected a name, an IPv4 address, or IPv6 in brackets", err);
	snprintf(remote->host, sizeof(remote->host), "%.*s", (int)length, host);
	if (is_ipv6 && (!host[length] || inet_pton(AF_INET6, remote->host, &address) != 1))
		return bad_url("expected an IPv6 address between brackets", err);
	for (size_t i = 0; !is_ipv6 && i < length; i++)
		if (!isalnum((unsigned char)host[i]) && !strchr("-._", host[i]))
			return bad_url("its host is not a name or an address", err);
	return read_port(remote, host + length + is_ipv6, err);
}

int remote_set_url(struct remote *remote, const char *url, struct error *err)
{
	char text[sizeof(remote->authority) + sizeof(remote->prefix)];

	if (!copy_word(text, sizeof(text), url))
		return bad_url("it is too long, or holds a blank or what is not ASCII", err);
	remote->is_https = strncasecmp(text, "https://", 8) == 0;
	if (!remote->is_https && strncasecmp(text, "http://", 7) != 0)
		return bad_url("it does not start with https:// or http://", err);
	if (strpbrk(text, "@?#"))
		return bad_url("it cannot hold a user, a password, a query or a fragment", err);

	const char *authority = strchr(text, '/') + 2;
	const char *path = strchrnul(authority, '/');
	size_t authority_length = path - authority, path_length = strlen(path);

	while (path_length > 0 && path[path_length - 1] == '/')
		path_length--;
	if (authority_length >= sizeof(remote->authority) || path_length >= sizeof(remote->prefix))
		return bad_url("it is too long", err);
	snprintf(remote->authority, sizeof(remote->authority), "%.*s", (int)authority_length,
		 authority);
	snprintf(remote->prefix, sizeof(remote->prefix), "%.*s", (int)path_length, path);
	return read_authority(remote, err);
}

int remote_set_token(struct remote *remote, const char *token, struct error *err)
{
	if (copy_word(remote->token, sizeof(remote->token), token))
		return 0;
	error_set(err, ERROR_INVALID, "it is not a token, which is one word of ASCII");
	return error_remedy(err, "use what `sessionctl token create` printed");
}

int remote_read_variables(struct remote *remote, struct error *err)
{
	const char *token = variable_get("SESSIONCTL_TOKEN");

	if (remote_set_url(remote, variable_get("SESSIONCTL_HOST") ?: "", err) < 0)
		return error_prefix(err, "SESSIONCTL_HOST");
	if (!token) {
		error_set(err, ERROR_UNAUTHORIZED, "SESSIONCTL_HOST needs SESSIONCTL_TOKEN too");
		return error_remedy(err,
				    "ask the operator for one: `sessionctl token create TENANT`");
	}
	if (remote_set_token(remote, token, err) < 0)
		return error_prefix(err, "SESSIONCTL_TOKEN");
	remote->plain_http_permitted =
		strcmp(variable_get("SESSIONCTL_ALLOW_PLAIN_HTTP") ?: "", "1") == 0;
	if (!remote->is_https)
		return 0;
	remote->trust = remote->tls->load_trust(variable_get("SESSIONCTL_CA"), err);
	return remote->trust ? 0 : error_prefix(err, "SESSIONCTL_CA");
}

void remote_release(struct remote *remote)
{
	if (remote->trust)
		remote->tls->free_trust(take_ptr(&remote->trust));
}
