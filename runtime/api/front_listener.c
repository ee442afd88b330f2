#include "runtime/api/front_listener.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

/* The front of a manager that was just killed may hold the port a moment longer. */
#define BIND_TRIES 50
#define BIND_RETRY_MS 10

#define KEEPALIVE_PROBES 4

static bool parse_port(const char *text, in_port_t *out)
{
	size_t digits = strspn(text, "0123456789");
	unsigned long port = strtoul(text, NULL, 10);

	*out = htons(port);
	return digits > 0 && !text[digits] && port <= UINT16_MAX;
}

static bool parse(const char *text, union front_address *out)
{
	const char *colon = strrchr(text, ':');
	char host[INET6_ADDRSTRLEN + 2] = "";
	size_t length = colon ? (size_t)(colon - text) : 0;

	if (length == 0 || length >= sizeof(host))
		return false;
	memcpy(host, text, length);
	if (host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		out->v6.sin6_family = AF_INET6;
		return inet_pton(AF_INET6, host + 1, &out->v6.sin6_addr) == 1 &&
		       parse_port(colon + 1, &out->v6.sin6_port);
	}
	out->v4.sin_family = AF_INET;
	return inet_pton(AF_INET, strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host,
			 &out->v4.sin_addr) == 1 &&
	       parse_port(colon + 1, &out->v4.sin_port);
}

int front_address_parse(const char *text, union front_address *out, struct error *err)
{
	memset(out, 0, sizeof(*out));
	if (parse(text, out))
		return 0;
	error_set(err, ERROR_INVALID, "listen: \"%s\" is not an IP address and a port", text);
	return error_remedy(err, "write 127.0.0.1:7070, 0.0.0.0:443 or [::]:443, for example");
}

bool front_address_is_loopback(const union front_address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

char *front_address_format(char out[FRONT_ADDRESS_TEXT_SIZE], const union front_address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		snprintf(out, FRONT_ADDRESS_TEXT_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
			 ntohs(address->v6.sin6_port));
	else
		snprintf(out, FRONT_ADDRESS_TEXT_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
			 ntohs(address->v4.sin_port));
	return out;
}

/* Accepted sockets inherit these, so the front needs no setsockopt. */
static int set_options(int fd, int family, int64_t timeout_ms)
{
	const struct {
		int level, name, value;
	} options[] = {
		{ SOL_SOCKET, SO_REUSEADDR, 1 },
		{ SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_TCP, TCP_NODELAY, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, MAX(timeout_ms / 3000, 1) },
		{ IPPROTO_TCP, TCP_KEEPINTVL, MAX(timeout_ms / 6000, 1) },
		{ IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES },
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (setsockopt(fd, options[i].level, options[i].name, &options[i].value,
			       sizeof(int)) < 0)
			return -1;
	if (family == AF_INET6)
		return setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	return 0;
}

static int bind_patiently(int fd, const union front_address *address)
{
	for (int tries = 1; bind(fd, &address->any, sizeof(*address)) < 0; tries++) {
		if (errno != EADDRINUSE || tries == BIND_TRIES)
			return -1;
		poll(NULL, 0, BIND_RETRY_MS);
	}
	return 0;
}

int front_listener_open(union front_address *address, int64_t timeout_ms, struct error *err)
{
	int family = address->any.sa_family;
	AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	char text[FRONT_ADDRESS_TEXT_SIZE];

	front_address_format(text, address);
	if (fd >= 0 && set_options(fd, family, timeout_ms) == 0 &&
	    bind_patiently(fd, address) == 0 && listen(fd, SOMAXCONN) == 0 &&
	    getsockname(fd, &address->any, &(socklen_t){ sizeof(*address) }) == 0)
		return take_fd(&fd);
	error_sys(err, "cannot listen on %s", text);
	return error_remedy(err, "choose a free port, on an address that this host has");
}
