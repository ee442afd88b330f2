#include "netns/gateway/proxy.h"

#include <llhttp.h>
#include <openssl/evp.h>
#include <string.h>

bool proxy_carries_name(const struct proxy *proxy, const char *name, uint16_t port)
{
	return *proxy->server.host &&
	       (!name || allowlist_check_name(proxy->exceptions, name, port) != VERDICT_DENIED);
}

bool proxy_carries_address(const struct proxy *proxy, const struct in6_addr *address, uint16_t port,
			   bool is_local)
{
	return *proxy->server.host && allowlist_check_resolved(proxy->exceptions, address, port,
							       is_local) == VERDICT_ALLOWED;
}

size_t proxy_request(char out[PROXY_MAX_REQUEST], const struct proxy_server *server,
		     const char *host, uint16_t port)
{
	char target[HOST_NAME_SIZE + sizeof("[]:65535")];
	unsigned char encoded[PROXY_CREDENTIALS_SIZE / 3 * 4 + 1];
	bool ipv6 = strchr(host, ':'), has_credentials = *server->credentials;

	snprintf(target, sizeof(target), ipv6 ? "[%s]:%u" : "%s:%u", host, port);
	EVP_EncodeBlock(encoded, (const unsigned char *)server->credentials,
			(int)strlen(server->credentials));
	return snprintf(out, PROXY_MAX_REQUEST, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s%s%s\r\n",
			target, target, has_credentials ? "Proxy-Authorization: Basic " : "",
			encoded, has_credentials ? "\r\n" : "");
}

static int stop_at_head(llhttp_t *parser)
{
	return HPE_PAUSED;
}

int proxy_reply_status(const char *data, size_t length, size_t *head_length)
{
	static const llhttp_settings_t settings = { .on_headers_complete = stop_at_head };
	const char *blank = memmem(data, length, "\r\n\r\n", 4);
	llhttp_t parser;

	*head_length = blank ? (size_t)(blank - data) + 4 : length;
	llhttp_init(&parser, HTTP_RESPONSE, &settings);

	llhttp_errno_t outcome = llhttp_execute(&parser, data, *head_length);
	if (!blank && outcome == HPE_OK)
		return 0;
	return blank && outcome == HPE_PAUSED && parser.status_code ? parser.status_code : -1;
}
