#include "runtime/manager/tenant_settings.h"

#include "runtime/base/units.h"
#include "runtime/policy/ceiling.h"

#define HOUR_MS ((int64_t)3600 * 1000)

struct tenant_settings tenant_settings_default(void)
{
	return (struct tenant_settings){
		.quotas.of = {
			[RESOURCE_SESSIONS] = 256,
			[RESOURCE_MEMORY] = 256 * GIB,
			[RESOURCE_CPUS] = UNLIMITED,
			[RESOURCE_PIDS] = 262144,
			[RESOURCE_IMAGE_BYTES] = 20 * GIB,
			[RESOURCE_VOLUME_BYTES] = 20 * GIB,
			[RESOURCE_CONNECTIONS] = 512,
			[RESOURCE_REQUEST_RATE] = 1000,
		},
		.ttl_ms = 24 * HOUR_MS,
		.idle_timeout_ms = HOUR_MS,
	};
}

struct allowlist *tenant_settings_ceiling(const struct tenant_settings *settings, struct error *err)
{
	AUTO_JSON json_t *lists =
		json_pack("{sO* sO*}", "allow", settings->allow, "deny", settings->deny);

	return json_built(lists, err) ? ceiling_parse(lists, err) : NULL;
}

#define MEMBER(name) offsetof(struct tenant_settings, name)

static int read_network(json_t *value, void *settings, struct error *err)
{
	static const struct field fields[] = {
		{ "allow", field_strings, MEMBER(allow) },
		{ "deny", field_strings, MEMBER(deny) },
		{ 0 },
	};

	if (fields_read(value, fields, settings, err) < 0)
		return -1;

	struct allowlist *trial = tenant_settings_ceiling(settings, err);
	allowlist_free(trial);
	return trial ? 0 : -1;
}

int field_tenant_settings(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "quotas", field_quotas, MEMBER(quotas) },
		{ "network", read_network, 0 },
		{ "ttl", field_duration, MEMBER(ttl_ms) },
		{ "idle_timeout", field_duration, MEMBER(idle_timeout_ms) },
		{ "max_ttl", field_duration, MEMBER(max_ttl_ms) },
		{ 0 },
	};

	return fields_read(value, fields, member, err);
}

json_t *tenant_settings_describe(const struct tenant_settings *settings)
{
	return json_pack("{so s{so so} so so so}", "quotas",
			 amounts_describe(&settings->quotas, RESOURCE_COUNT), "network", "allow",
			 settings->allow ? json_incref(settings->allow) : json_pack("[s]", "*"),
			 "deny", settings->deny ? json_incref(settings->deny) : json_array(), "ttl",
			 json_from_duration(settings->ttl_ms), "idle_timeout",
			 json_from_duration(settings->idle_timeout_ms), "max_ttl",
			 json_from_duration(settings->max_ttl_ms));
}
