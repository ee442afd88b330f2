/* The input is {base, request}. Whatever both hold, a locked base's bounds and denials remain. */
#include "runtime/policy/environment_merge.h"

#include "runtime/policy/environment_file.h"
#include "tests/fuzz/target.h"

static void check_lock(const struct environment *merged, const struct environment *base)
{
	REQUIRE(merged->locked && allowlist_has_bound(merged->network, LIST_LOCK));
	REQUIRE(merged->exec >= base->exec);
	REQUIRE(allowlist_asking(base->network).on || !allowlist_asking(merged->network).on);
	REQUIRE(!base->budget.egress ||
		(merged->budget.egress && merged->budget.egress <= base->budget.egress));
	REQUIRE(merged->limits.memory.value <= base->limits.memory.value);
	REQUIRE(!base->ttl_ms || (merged->ttl_ms && merged->ttl_ms <= base->ttl_ms));
	REQUIRE(merged->mount_count == base->mount_count);
	REQUIRE(merged->volume_count == base->volume_count);
	REQUIRE(json_object_size(base->env) ? json_equal(merged->env, base->env) : !merged->env);
	for (size_t i = 0; i < merged->mount_count; i++)
		REQUIRE(strcmp(merged->mounts[i].source, base->mounts[i].source) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	AUTO_JSON json_t *input = json_parse_object((const char *)data, size, &err);
	json_t *written = json_object_get(input, "base");
	json_t *request = json_object_get(input, "request");

	if (!written || !request)
		return 0;

	AUTO_ENVIRONMENT struct environment *base = environment_parse_written(written, &err);
	AUTO_JSON json_t *document = base ? environment_merge(base, request, &err) : NULL;
	AUTO_ENVIRONMENT struct environment *merged =
		document ? environment_parse(document, &err) : NULL;

	if (!merged) {
		REQUIRE(error_http_status(err.code) < 500);
		return 0;
	}
	REQUIRE(!allowlist_has_bound(merged->network, LIST_CEILING));
	for (size_t i = 0; i < allowlist_count(base->network, LIST_DENY); i++)
		REQUIRE(allowlist_covers(merged->network, LIST_DENY,
					 allowlist_entry(base->network, LIST_DENY, i)));
	if (base->locked)
		check_lock(merged, base);
	return 0;
}
