/* The input is JSON. Whatever settings are accepted, a request fits and has only its own lines. */
#include "netns/gateway/proxy.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_JSON json_t *value = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
	struct proxy_settings settings;
	char request[PROXY_MAX_REQUEST];
	struct error err;
	size_t lines = 0;

	if (!value)
		return 0;
	if (field_proxy(value, &settings, &err) < 0) {
		require_refusal(&err);
		return 0;
	}

	const struct proxy_server *server = &settings.server;
	REQUIRE(*server->host && server->port);
	require_printable(server->host);
	REQUIRE(proxy_request(request, server, server->host, UINT16_MAX) < sizeof(request));
	for (const char *each = request; *each; each++)
		lines += *each == '\n';
	REQUIRE(lines == (*server->credentials ? 4 : 3));
	return 0;
}
