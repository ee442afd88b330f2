#include "images/pull/dial.h"

#include <arpa/inet.h>
#include <string.h>

#define ADDRESS_TEXT_SIZE (INET6_ADDRSTRLEN + 2)

static char *format_address(char out[ADDRESS_TEXT_SIZE], const struct in6_addr *address)
{
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], out, ADDRESS_TEXT_SIZE);
	else
		snprintf(out, ADDRESS_TEXT_SIZE, "[%s]",
			 inet_ntop(AF_INET6, address, text, sizeof(text)));
	return out;
}

/* The last word, on the very address that libcurl is about to connect to. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *peer)
{
	const struct address_list *permitted = context;
	const void *raw = &peer->addr;
	struct in6_addr address;

	if (peer->family == AF_INET)
		address = endpoint_map_ipv4(((const struct sockaddr_in *)raw)->sin_addr);
	else if (peer->family == AF_INET6)
		address = ((const struct sockaddr_in6 *)raw)->sin6_addr;
	else
		return CURL_SOCKET_BAD;
	for (size_t i = 0; i < permitted->count; i++)
		if (IN6_ARE_ADDR_EQUAL(&address, &permitted->at[i]))
			return socket(peer->family, SOCK_STREAM, 0);
	return CURL_SOCKET_BAD;
}

static bool pin(struct dial *dial, CURL *curl, const char *name, struct address_list *addresses)
{
	char entry[ENDPOINT_NAME_SIZE + DESTINATION_MAX_ADDRESSES * (ADDRESS_TEXT_SIZE + 1)];
	char text[ADDRESS_TEXT_SIZE], *end = stpcpy(entry, name);

	for (size_t i = 0; i < addresses->count; i++)
		end = stpcpy(stpcpy(end, i ? "," : ":"), format_address(text, &addresses->at[i]));

	/* An IPv6 address needs no entry, and libcurl could not read one. */
	if (*name != '[' && !(dial->resolved = curl_slist_append(NULL, entry)))
		return false;
	return !curl_easy_setopt(curl, CURLOPT_RESOLVE, dial->resolved) &&
	       !curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
	       !curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, addresses);
}

/* Every libcurl percent-decodes a joined pair, and only some decode the two when given apart. */
static bool set_proxy_credentials(CURL *curl, const char *credentials)
{
	AUTO_FREE char *escaped = malloc(strlen(credentials) * strlen("%25") + 1);
	char *end = escaped;

	if (!escaped)
		return false;
	for (const char *at = credentials; *at; at++)
		end = *at == '%' ? mempcpy(end, "%25", strlen("%25")) : mempcpy(end, at, 1);
	*end = '\0';
	return !curl_easy_setopt(curl, CURLOPT_PROXYUSERPWD, escaped);
}

static bool use_proxy(struct dial *dial, CURL *curl, const struct proxy_server *proxy,
		      unsigned turn)
{
	const struct address_list *checked = &dial->destination.checked;
	char name[ENDPOINT_NAME_SIZE], text[ADDRESS_TEXT_SIZE], target[ADDRESS_TEXT_SIZE + 3];

	snprintf(name, sizeof(name), "%s:%hu", proxy->host, proxy->port);
	if (checked->count) {
		snprintf(target, sizeof(target),
			 "::%s:", format_address(text, &checked->at[turn % checked->count]));
		dial->tunnel = curl_slist_append(NULL, target);
		if (!dial->tunnel || curl_easy_setopt(curl, CURLOPT_CONNECT_TO, dial->tunnel))
			return false;
	}
	return (!*proxy->credentials || set_proxy_credentials(curl, proxy->credentials)) &&
	       !curl_easy_setopt(curl, CURLOPT_PROXY, name) &&
	       !curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L) &&
	       pin(dial, curl, name, &dial->destination.proxy);
}

int dial_prepare(struct dial *dial, CURL *curl, const struct destination_policy *policy,
		 const struct endpoint *to, unsigned turn, struct error *err)
{
	if (destination_find(policy, to, &dial->destination, err) < 0)
		return -1;
	if (dial->destination.proxy.count ? use_proxy(dial, curl, &policy->proxy, turn)
					  : pin(dial, curl, to->name, &dial->destination.checked))
		return 0;
	return error_set(err, ERROR_INTERNAL, "libcurl cannot be held to the addresses of %s",
			 to->name);
}

void dial_release(struct dial *dial)
{
	curl_slist_free_all(dial->resolved);
	curl_slist_free_all(dial->tunnel);
}
