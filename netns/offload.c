#include "netns/offload.h"

#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>

#include "runtime/base/text.h"

#define FEATURE "tx-udp-segmentation"
#define BLOCK_BITS 32

/* Kernels number their features differently, so it is looked up, once. */
static size_t feature_count, feature_number;

static int ask(int fd, const char *link_name, void *command)
{
	struct ifreq request = { .ifr_data = command };

	text_copy(request.ifr_name, sizeof(request.ifr_name), link_name);
	return ioctl(fd, SIOCETHTOOL, &request);
}

static int find_feature(int fd, const char *link_name)
{
	AUTO_FREE struct ethtool_sset_info *sets = calloc(1, sizeof(*sets) + sizeof(*sets->data));

	if (!sets)
		return -1;
	sets->cmd = ETHTOOL_GSSET_INFO;
	sets->sset_mask = 1ULL << ETH_SS_FEATURES;
	if (ask(fd, link_name, sets) < 0)
		return -1;

	size_t count = sets->data[0];
	AUTO_FREE struct ethtool_gstrings *names =
		calloc(1, sizeof(*names) + count * ETH_GSTRING_LEN);
	if (!names)
		return -1;
	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_FEATURES;
	if (ask(fd, link_name, names) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (memcmp(names->data + i * ETH_GSTRING_LEN, FEATURE, sizeof(FEATURE)) == 0) {
			feature_count = count;
			feature_number = i;
			return 0;
		}
	errno = EOPNOTSUPP;
	return -1;
}

int offload_split_datagrams(const struct netlink *netlink, const char *link_name)
{
	AUTO_CLOSE int fd = netlink_duplicate_fd(netlink);

	if (fd < 0 || (!feature_count && find_feature(fd, link_name) < 0))
		return -1;

	size_t blocks = (feature_count + BLOCK_BITS - 1) / BLOCK_BITS;
	AUTO_FREE struct ethtool_sfeatures *change =
		calloc(1, sizeof(*change) + blocks * sizeof(*change->features));
	if (!change)
		return -1;
	change->cmd = ETHTOOL_SFEATURES;
	change->size = blocks;
	change->features[feature_number / BLOCK_BITS].valid = 1U << feature_number % BLOCK_BITS;

	/* A positive result says that the link would not do as it was asked. */
	int result = ask(fd, link_name, change);
	if (result > 0)
		errno = EOPNOTSUPP;
	return result ? -1 : 0;
}
