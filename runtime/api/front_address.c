#include "runtime/api/front_address.h"

#include <arpa/inet.h>
#include <string.h>

#include "runtime/base/units.h"

static bool parse_port(const char *text, in_port_t *out)
{
	int port = units_parse_port(text, strlen(text));

	*out = htons(port);
	return port >= 0;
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
