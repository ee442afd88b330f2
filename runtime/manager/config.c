#include "runtime/manager/config.h"

#include "netns/network.h"
#include "runtime/confine/id_range.h"

void config_set_defaults(struct config *config)
{
	*config = (struct config){
		.first_id = ID_POOL_DEFAULT_FIRST,
		.id_ranges = ID_POOL_DEFAULT_RANGES,
		.synthetic_network = NETWORK_DEFAULT_SYNTHETIC_NETWORK,
		.synthetic_prefix_length = NETWORK_DEFAULT_SYNTHETIC_PREFIX_LENGTH,
		.retention_ms = (int64_t)7 * 24 * 3600 * 1000,
		.events_an_hour = 10000,
	};
}
