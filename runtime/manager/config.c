#include "runtime/manager/config.h"

#include <sys/param.h>

#include "netns/network.h"
#include "runtime/base/units.h"
#include "runtime/confine/id_range.h"

/* For the gateway, the unpacker and the front. */
#define OWN_ID_RANGES 3

void config_set_defaults(struct config *config)
{
	*config = (struct config){
		.first_id = ID_POOL_DEFAULT_FIRST,
		.id_ranges = ID_POOL_DEFAULT_RANGES,
		.synthetic_network = NETWORK_DEFAULT_SYNTHETIC_NETWORK,
		.synthetic_prefix_length = NETWORK_DEFAULT_SYNTHETIC_PREFIX_LENGTH,
		.capacity = amounts_unlimited(),
		.tenant_defaults = tenant_settings_default(),
		.retention_ms = (int64_t)7 * 24 * 3600 * 1000,
		.events_an_hour = 10000,
		.event_bytes_an_hour = 32 * MIB,
	};
}

void config_release(struct config *config)
{
	json_decref(take_ptr(&config->document));
}

struct amounts config_capacity(const struct config *config)
{
	struct amounts capacity = config->capacity;

	capacity.of[RESOURCE_SESSIONS] =
		MIN(capacity.of[RESOURCE_SESSIONS], config->id_ranges - OWN_ID_RANGES);
	return capacity;
}
