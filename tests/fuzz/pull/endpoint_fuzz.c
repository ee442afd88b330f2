/* The URL of a redirect or a token service: what libcurl is given names the host that was checked.
 */
#include "images/pull/endpoint.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	struct endpoint checked, dialled;
	struct error err;
	AUTO_FREE char *url = endpoint_parse(text, &checked, &err);

	if (!url) {
		require_refusal(&err);
		return 0;
	}
	require_printable(checked.name);
	REQUIRE(text_starts_with(url, checked.is_plain ? "http://" : "https://"));
	REQUIRE(text_starts_with(strstr(url, "://") + strlen("://"), checked.host));
	REQUIRE(!strpbrk(url, "\r\n"));

	AUTO_FREE char *again = endpoint_parse(url, &dialled, &err);
	REQUIRE(again && endpoint_is_same(&checked, &dialled));
	REQUIRE(checked.is_address == dialled.is_address);
	return 0;
}
