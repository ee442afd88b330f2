/* Every query that is understood gets a reply that fits, and a usable name is a normalized one. */
#include "netns/gateway/dns_message.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dns_query query;
	uint8_t reply[DNS_MAX_REPLY];
	char normal[HOST_NAME_SIZE];

	if (!dns_query_parse(data, size, &query))
		return 0;
	if (query.kind <= DNS_OTHER) {
		REQUIRE(host_name_normalize(normal, query.name, strlen(query.name)));
		REQUIRE(strcmp(normal, query.name) == 0);
	}
	require_printable(query.name);
	REQUIRE(dns_reply_build(reply, &query, DNS_NOERROR, query.kind == DNS_ADDRESS) > 0);
	REQUIRE(memcmp(reply, data, sizeof(query.id)) == 0);
	return 0;
}
