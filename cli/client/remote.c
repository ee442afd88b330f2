#include "cli/client/remote.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

#define BLANKS " \t\r\n"
#define CONNECT_TIMEOUT_MS 10000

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
	unsigned long port = remote->is_https ? 443 : 80;

	if (*text) {
		bool is_number = text[0] == ':' && !text[1 + strspn(text + 1, "0123456789")];

		port = is_number ? strtoul(text + 1, NULL, 10) : 0;
	}
	if (port == 0 || port > 65535)
		return bad_url("expected a port from 1 to 65535, and brackets around IPv6", err);
	snprintf(remote->port, sizeof(remote->port), "%lu", port);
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

static bool is_loopback(const struct sockaddr *address)
{
	const struct sockaddr_in *ipv4 = (const void *)address;
	const struct sockaddr_in6 *ipv6 = (const void *)address;

	if (address->sa_family == AF_INET)
		return ntohl(ipv4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
	return address->sa_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&ipv6->sin6_addr);
}

/* Keystrokes go out at once, and a quiet stream notices a dead peer in about two minutes. */
static void tune(int fd)
{
	static const int settings[][3] = {
		{ IPPROTO_TCP, TCP_NODELAY, 1 },   { SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, 30 }, { IPPROTO_TCP, TCP_KEEPINTVL, 15 },
		{ IPPROTO_TCP, TCP_KEEPCNT, 6 },
	};

	for (size_t i = 0; i < COUNT_OF(settings); i++)
		setsockopt(fd, settings[i][0], settings[i][1], &settings[i][2], sizeof(int));
}

/* Sets errno. */
static int dial(const struct addrinfo *address)
{
	AUTO_CLOSE int fd =
		socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct pollfd watch = { .fd = fd, .events = POLLOUT };
	int failure = ETIMEDOUT;

	if (fd < 0)
		return -1;
	tune(fd);
	if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS)
		return -1;
	if (TEMP_FAILURE_RETRY(poll(&watch, 1, CONNECT_TIMEOUT_MS)) > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof(failure) });
	errno = failure;
	return failure ? -1 : take_fd(&fd);
}

/* The address decides, not the name: "localhost" can be made to lead anywhere. */
static int dial_any(const struct remote *remote, const struct addrinfo *addresses,
		    struct error *err)
{
	error_set(err, ERROR_FORBIDDEN, "plain http would show the token to the network");
	error_remedy(err, "use https, or accept that with SESSIONCTL_ALLOW_PLAIN_HTTP=1");
	for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
		if (!remote->is_https && !remote->plain_http_permitted &&
		    !is_loopback(address->ai_addr))
			continue;

		int fd = dial(address);
		if (fd >= 0)
			return fd;
		error_sys(err, "cannot connect");
		error_remedy(err, "check SESSIONCTL_HOST, and that sessiond listens there");
	}
	return -1;
}

int remote_connect(const struct remote *remote, struct error *err)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	struct addrinfo *addresses;
	int failure = getaddrinfo(remote->host, remote->port, &hints, &addresses);

	if (failure) {
		error_set(err, ERROR_UNAVAILABLE, "cannot look it up: %s", gai_strerror(failure));
		return error_remedy(err, "check SESSIONCTL_HOST");
	}

	int fd = dial_any(remote, addresses, err);
	freeaddrinfo(addresses);
	return fd;
}
