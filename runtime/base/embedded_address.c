#include "runtime/base/embedded_address.h"

#include <string.h>

#include "runtime/base/cleanup.h"

/* In each of these, an IPv4 address follows the prefix. */
static const struct {
	uint8_t prefix[12];
	size_t size;
} carriers[] = {
	{ { [10] = 0xff, 0xff }, 12 },   /* mapped */
	{ { 0, 0x64, 0xff, 0x9b }, 12 }, /* NAT64 */
	{ { 0x20, 0x02 }, 2 },           /* 6to4 */
};

bool address_embedded(const struct in6_addr *address, uint32_t *out)
{
	for (size_t i = 0; i < COUNT_OF(carriers); i++)
		if (memcmp(address->s6_addr, carriers[i].prefix, carriers[i].size) == 0) {
			memcpy(out, address->s6_addr + carriers[i].size, sizeof(*out));
			*out = ntohl(*out);
			return true;
		}
	return false;
}
