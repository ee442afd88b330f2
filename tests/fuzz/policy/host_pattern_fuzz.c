/* An entry has one spelling, covers what it names, and is never a name that reads as an address. */
#include <arpa/inet.h>

#include "runtime/policy/allowlist.h"
#include "tests/fuzz/target.h"

static enum verdict judge_own_host(const struct allowlist *list, const struct host_pattern *pattern)
{
	if (pattern->kind == PATTERN_NETWORK)
		return allowlist_check_address(list, pattern->address,
					       host_pattern_service(pattern), false);
	return allowlist_check_name(list, pattern->kind == PATTERN_ANY ? "a" : pattern->name,
				    host_pattern_service(pattern));
}

static void check_entry(const char *text, const struct host_pattern *pattern)
{
	struct allowlist *list = allowlist_new();
	char spelling[HOST_PATTERN_TEXT_SIZE];
	bool wildcard = pattern->kind == PATTERN_WILDCARD;
	struct in_addr address;
	struct error err;

	REQUIRE(pattern->kind != PATTERN_NAME || !inet_aton(pattern->name, &address));
	require_printable(host_pattern_format(spelling, pattern));
	REQUIRE(allowlist_add(list, LIST_ALLOW, text, &err) == 0);
	REQUIRE(allowlist_add(list, LIST_ALLOW, spelling, &err) == 0);
	REQUIRE(allowlist_count(list, LIST_ALLOW) == 1);
	REQUIRE((judge_own_host(list, pattern) == VERDICT_UNLISTED) == wildcard);
	REQUIRE(allowlist_add(list, LIST_DENY, spelling, &err) == 0);
	REQUIRE(judge_own_host(list, pattern) == (wildcard ? VERDICT_UNLISTED : VERDICT_DENIED));
	allowlist_free(list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = strndup((const char *)data, size);
	struct host_pattern pattern;
	char name[HOST_NAME_SIZE];
	struct error err;
	bool parsed = host_pattern_parse(text, &pattern, &err) == 0;

	if (parsed)
		check_entry(text, &pattern);
	else
		require_refusal(&err);

	/* The list and the wire must spell a name alike. */
	if (host_name_normalize(name, (const char *)data, size) && parsed)
		REQUIRE(pattern.kind == PATTERN_NETWORK || strcmp(name, pattern.name) == 0);
	return 0;
}
