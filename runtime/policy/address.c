#include "runtime/policy/address.h"

#include "runtime/base/cleanup.h"

#define IPV4(a, b, c, d) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8 | (d))

struct range4 {
	uint32_t first;
	unsigned length;
	enum address_class class;
};

/* The first match wins, and the last row matches everything. */
static const struct range4 ranges4[] = {
	{ IPV4(169, 254, 169, 254), 32, ADDRESS_METADATA }, /* most clouds */
	{ IPV4(169, 254, 170, 2), 32, ADDRESS_METADATA },   /* Amazon ECS */
	{ IPV4(169, 254, 170, 23), 32, ADDRESS_METADATA },  /* Amazon EKS */
	{ IPV4(169, 254, 0, 23), 32, ADDRESS_METADATA },    /* Tencent */
	{ IPV4(169, 254, 42, 42), 32, ADDRESS_METADATA },   /* Scaleway */
	{ IPV4(100, 100, 100, 200), 32, ADDRESS_METADATA }, /* Alibaba */
	{ IPV4(168, 63, 129, 16), 32, ADDRESS_METADATA },   /* Azure, in public space */
	{ IPV4(192, 0, 0, 192), 32, ADDRESS_METADATA },     /* Oracle */
	{ IPV4(0, 0, 0, 0), 32, ADDRESS_LOOPBACK },         /* Linux connects it to the host */
	{ IPV4(0, 0, 0, 0), 8, ADDRESS_RESERVED },
	{ IPV4(10, 0, 0, 0), 8, ADDRESS_PRIVATE },
	{ IPV4(100, 64, 0, 0), 10, ADDRESS_CGNAT },
	{ IPV4(127, 0, 0, 0), 8, ADDRESS_LOOPBACK },
	{ IPV4(169, 254, 0, 0), 16, ADDRESS_LINK_LOCAL },
	{ IPV4(172, 16, 0, 0), 12, ADDRESS_PRIVATE },
	{ IPV4(192, 0, 0, 0), 24, ADDRESS_RESERVED },
	{ IPV4(192, 88, 99, 0), 24, ADDRESS_RESERVED },
	{ IPV4(192, 168, 0, 0), 16, ADDRESS_PRIVATE },
	{ IPV4(198, 18, 0, 0), 15, ADDRESS_BENCHMARKING },
	{ IPV4(224, 0, 0, 0), 4, ADDRESS_MULTICAST },
	{ IPV4(240, 0, 0, 0), 4, ADDRESS_RESERVED },
	{ 0, 0, ADDRESS_PUBLIC },
};

struct prefix6 {
	uint16_t groups[8];
	unsigned length;
};

/* Likewise. Only 2000::/3 is assigned for global use, so all that is not named is reserved. */
static const struct {
	struct prefix6 prefix;
	enum address_class class;
} ranges6[] = {
	{ { { 0xfd00, 0xec2 }, 32 }, ADDRESS_METADATA },              /* Amazon */
	{ { { 0xfd20, 0xce, [7] = 0x254 }, 128 }, ADDRESS_METADATA }, /* Google */
	{ { { 0 }, 127 }, ADDRESS_LOOPBACK },                         /* :: and ::1 */
	{ { { 0x64, 0xff9b, 1 }, 48 }, ADDRESS_PRIVATE },             /* a site's own NAT64 */
	{ { { 0x2001, 2, 0 }, 48 }, ADDRESS_BENCHMARKING },
	{ { { 0x2001 }, 23 }, ADDRESS_RESERVED }, /* Teredo among others */
	{ { { 0x2000 }, 3 }, ADDRESS_PUBLIC },
	{ { { 0xfc00 }, 7 }, ADDRESS_PRIVATE },
	{ { { 0xfe80 }, 10 }, ADDRESS_LINK_LOCAL },
	{ { { 0xfec0 }, 10 }, ADDRESS_PRIVATE },
	{ { { 0xff00 }, 8 }, ADDRESS_MULTICAST },
	{ { { 0 }, 0 }, ADDRESS_RESERVED },
};

static const struct range4 *find_range4(uint32_t address)
{
	const struct range4 *range = ranges4;

	while ((address & address_mask(range->length)) != range->first)
		range++;
	return range;
}

static bool has_prefix(const struct in6_addr *address, const struct prefix6 *prefix)
{
	for (unsigned bit = 0; bit < prefix->length; bit += 16) {
		unsigned left = prefix->length - bit;
		unsigned differing = ntohs(address->s6_addr16[bit / 16]) ^ prefix->groups[bit / 16];

		if (differing >> (left < 16 ? 16 - left : 0))
			return false;
	}
	return true;
}

enum address_class address_classify(uint32_t address)
{
	return find_range4(address)->class;
}

unsigned address_range_length(uint32_t address)
{
	return find_range4(address)->length;
}

enum address_class address_classify6(const struct in6_addr *address)
{
	uint32_t embedded;
	size_t i = 0;

	if (address_embedded(address, &embedded))
		return address_classify(embedded);
	while (!has_prefix(address, &ranges6[i].prefix))
		i++;
	return ranges6[i].class;
}
