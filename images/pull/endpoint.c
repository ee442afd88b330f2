#include "images/pull/endpoint.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>

#include "runtime/base/embedded_address.h"
#include "runtime/policy/address.h"

#define MAX_URL 32768

static void release_url(CURLU **url)
{
	curl_url_cleanup(*url);
}

/* libcurl allocates with malloc(), as we give it no other allocator. */
static char *part_of(CURLU *url, CURLUPart which, unsigned flags)
{
	char *part = NULL;

	return curl_url_get(url, which, &part, flags) == CURLUE_OK ? part : NULL;
}

static bool has_part(CURLU *url, CURLUPart which)
{
	AUTO_FREE char *part = part_of(url, which, 0);

	return part;
}

struct in6_addr endpoint_map_ipv4(struct in_addr address)
{
	return address_from_ipv4(ntohl(address.s_addr));
}

static bool read_host(char *host, struct endpoint *out)
{
	char text[INET6_ADDRSTRLEN];
	struct in_addr ipv4;

	if (*host == '[') {
		host[strlen(host) - 1] = '\0';
		out->is_address = inet_pton(AF_INET6, host + 1, &out->address) == 1;
		snprintf(out->host, sizeof(out->host), "[%s]",
			 inet_ntop(AF_INET6, &out->address, text, sizeof(text)));
		return out->is_address;
	}
	if (!host_name_normalize(out->host, host, strlen(host)))
		return false;

	/* Whatever a resolver or a proxy would take for an address is checked as one: 0x7f.1 */
	out->is_address = inet_aton(out->host, &ipv4);
	if (out->is_address) {
		out->address = endpoint_map_ipv4(ipv4);
		inet_ntop(AF_INET, &ipv4, out->host, sizeof(out->host));
	}
	return true;
}

static bool read_parts(CURLU *url, struct endpoint *out)
{
	AUTO_FREE char *scheme = part_of(url, CURLUPART_SCHEME, 0);
	AUTO_FREE char *host = part_of(url, CURLUPART_HOST, 0);
	AUTO_FREE char *port = part_of(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);

	if (!scheme || !host || !port || has_part(url, CURLUPART_USER) ||
	    has_part(url, CURLUPART_PASSWORD) || has_part(url, CURLUPART_ZONEID))
		return false;
	*out = (struct endpoint){ .is_plain = strcmp(scheme, "http") == 0,
				  .port = strtoul(port, NULL, 10) };
	if (!(out->is_plain || strcmp(scheme, "https") == 0) || !out->port || !read_host(host, out))
		return false;
	snprintf(out->name, sizeof(out->name), "%s:%hu", out->host, out->port);
	return curl_url_set(url, CURLUPART_HOST, out->host, 0) == CURLUE_OK;
}

char *endpoint_parse(const char *url, struct endpoint *out, struct error *err)
{
	CLEANUP(release_url) CURLU *parsed = curl_url();
	char *normalized = NULL;

	if (parsed && strlen(url) <= MAX_URL &&
	    curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK && read_parts(parsed, out))
		normalized = part_of(parsed, CURLUPART_URL, 0);
	if (!normalized)
		error_set(err, ERROR_INVALID,
			  "it leads to a URL that is not http or https, is malformed, or holds "
			  "credentials");
	return normalized;
}

bool endpoint_is_same(const struct endpoint *a, const struct endpoint *b)
{
	return a->is_plain == b->is_plain && strcmp(a->name, b->name) == 0;
}

bool endpoint_is_loopback(const struct endpoint *endpoint)
{
	if (!endpoint->is_address)
		return strcmp(endpoint->host, "localhost") == 0;

	/* 127.0.0.1 inside a NAT64 or 6to4 address has that class too, and is far away. */
	return IN6_IS_ADDR_LOOPBACK(&endpoint->address) ||
	       (IN6_IS_ADDR_V4MAPPED(&endpoint->address) &&
		address_classify6(&endpoint->address) == ADDRESS_LOOPBACK);
}
