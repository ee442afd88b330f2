/* How the hosts of two entries relate. */
#include <string.h>

#include "runtime/policy/address.h"
#include "runtime/policy/host_pattern.h"

static bool is_below(const char *name, const char *suffix)
{
	size_t length = strlen(name), tail = strlen(suffix);

	return length > tail && name[length - tail - 1] == '.' &&
	       strcmp(name + length - tail, suffix) == 0;
}

bool host_extent_covers(const struct host_pattern *outer, const struct host_pattern *inner)
{
	if (outer->kind == PATTERN_ANY)
		return true;
	if (outer->kind == PATTERN_NETWORK)
		return inner->kind == PATTERN_NETWORK &&
		       inner->prefix_length >= outer->prefix_length &&
		       !((inner->address ^ outer->address) & address_mask(outer->prefix_length));
	if (inner->kind != PATTERN_NAME && inner->kind != PATTERN_WILDCARD)
		return false;
	return (inner->kind == outer->kind && strcmp(inner->name, outer->name) == 0) ||
	       (outer->kind == PATTERN_WILDCARD && is_below(inner->name, outer->name));
}

bool host_extent_equals(const struct host_pattern *a, const struct host_pattern *b)
{
	return a->kind == b->kind && host_extent_covers(a, b) && host_extent_covers(b, a);
}

bool host_extent_meets(const struct host_pattern *a, const struct host_pattern *b)
{
	return host_extent_covers(a, b) || host_extent_covers(b, a);
}
