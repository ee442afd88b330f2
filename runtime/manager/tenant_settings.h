/* What the operator grants a tenant. The config file gives defaults, and each tenant overrides. */
#pragma once

#include "runtime/manager/quota.h"
#include "runtime/policy/allowlist.h"

/* The lists are borrowed from the documents that were read. Durations are 0 for none. */
struct tenant_settings {
	struct amounts quotas;
	json_t *allow; /* the ceiling on its hosts; NULL for any public host */
	json_t *deny;
	int64_t ttl_ms, idle_timeout_ms; /* for sessions that set none */
	int64_t max_ttl_ms;
};

struct tenant_settings tenant_settings_default(void);

/* struct tenant_settings. Absent keys keep their value. */
field_reader field_tenant_settings;

struct allowlist *tenant_settings_ceiling(const struct tenant_settings *settings,
					  struct error *err);

json_t *tenant_settings_describe(const struct tenant_settings *settings);
