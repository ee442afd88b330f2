/* A manager's URL and a token: what is accepted cannot break out of a request's head. */
#include <ctype.h>

#include "cli/client/remote.h"
#include "runtime/base/units.h"
#include "tests/fuzz/target.h"

static void require_one_word(const char *text)
{
	for (; *text; text++)
		REQUIRE(isgraph((unsigned char)*text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	struct remote remote = { 0 };
	struct error err;

	if (remote_set_token(&remote, text, &err) < 0)
		require_refusal(&err);
	require_one_word(remote.token);

	if (remote_set_url(&remote, text, &err) < 0) {
		require_refusal(&err);
		return 0;
	}
	require_one_word(remote.authority);
	require_one_word(remote.prefix);
	REQUIRE(!*remote.prefix || *remote.prefix == '/');
	REQUIRE(!strpbrk(remote.authority, "@/?#") && !strpbrk(remote.prefix, "?#"));
	REQUIRE(*remote.host &&
		text_starts_with(remote.authority + (*remote.authority == '['), remote.host));
	REQUIRE(units_parse_port(remote.port, strlen(remote.port)) > 0);
	return 0;
}
