/*
 * The input is {base, request, ceiling}. Whatever they hold, a locked base's bounds and denials
 * remain, and a tenant gets no host or mount that neither its ceiling nor the base offers.
 */
#include "runtime/policy/environment_merge.h"

#include "runtime/policy/ceiling.h"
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

static void check_name(const struct environment *merged, const struct environment *base,
		       const struct allowlist *ceiling, const char *name, uint32_t service)
{
	enum verdict by_ceiling = allowlist_check_name(ceiling, name, service);

	if (allowlist_check_name(merged->network, name, service) != VERDICT_ALLOWED)
		return;
	REQUIRE(by_ceiling != VERDICT_DENIED);
	REQUIRE(by_ceiling == VERDICT_ALLOWED ||
		allowlist_check_name(base->network, name, service) == VERDICT_ALLOWED);
}

static bool is_offered(const struct host_mount *mount, const struct environment *base)
{
	for (size_t i = 0; i < base->mount_count; i++)
		if (strcmp(mount->source, base->mounts[i].source) == 0 &&
		    (mount->mode != MOUNT_RW || base->mounts[i].mode == MOUNT_RW))
			return true;
	return false;
}

static void check_ceiling(struct environment *merged, const struct environment *base,
			  json_t *written)
{
	static const char *const names[] = { "a.b", "x.b", "a.a.b", "a.c" };
	static const uint32_t services[] = { 1, 443, SERVICE_UDP | 1 };
	struct error err;
	AUTO_ALLOWLIST struct allowlist *ceiling = ceiling_parse(written, &err);

	if (!ceiling || ceiling_apply(merged, ceiling, base, &err) < 0) {
		require_refusal(&err);
		return;
	}
	for (size_t n = 0; n < COUNT_OF(names); n++)
		for (size_t s = 0; s < COUNT_OF(services); s++)
			check_name(merged, base, ceiling, names[n], services[s]);
	for (size_t i = 0; i < merged->mount_count; i++)
		REQUIRE(is_offered(&merged->mounts[i], base));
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
	check_ceiling(merged, base, json_object_get(input, "ceiling"));
	return 0;
}
