#include "netns/synthetic.h"

#include <string.h>
#include <sys/param.h>

#define SHORTEST_PREFIX 8
#define LONGEST_PREFIX 24

static bool overlap(struct subnet a, struct subnet b)
{
	return !((a.address ^ b.address) & address_mask(MIN(a.prefix_length, b.prefix_length)));
}

int synthetic_check_range(struct subnet range, struct error *err)
{
	static const struct subnet unusable[] = {
		{ IPV4(0, 0, 0, 0), 8 },          { IPV4(127, 0, 0, 0), 8 },
		{ IPV4(169, 254, 0, 0), 16 },     { IPV4(224, 0, 0, 0), 4 },
		{ IPV4(255, 255, 255, 255), 32 },
	};
	bool usable = range.prefix_length >= SHORTEST_PREFIX &&
		      range.prefix_length <= LONGEST_PREFIX &&
		      !(range.address & ~address_mask(range.prefix_length));

	for (size_t i = 0; usable && i < COUNT_OF(unusable); i++)
		usable = !overlap(range, unusable[i]);
	if (usable)
		return 0;
	error_set(err, ERROR_INVALID, "the range of synthetic addresses cannot be used");
	return error_remedy(err,
			    "give a network from /%d to /%d that is not loopback, link-local or "
			    "multicast, such as 198.18.0.0/15",
			    SHORTEST_PREFIX, LONGEST_PREFIX);
}

void synthetic_init(struct synthetic *synthetic, struct subnet range)
{
	uint32_t half = 1U << (31 - range.prefix_length);

	*synthetic = (struct synthetic){
		.range = range,
		.listed = { .first_address = range.address + 1,
			    .limit = MIN(half - 1, SYNTHETIC_MAX_LISTED) },
		.unlisted = { .first_address = range.address + half + 1,
			      .limit = MIN(half - 2, 2 * SYNTHETIC_MAX_LISTED) },
	};
}

static void release_pool(struct synthetic_pool *pool)
{
	while (pool->count)
		free(pool->entries[--pool->count].name);
	free(take_ptr(&pool->entries));
	pool->capacity = 0;
}

void synthetic_release(struct synthetic *synthetic)
{
	release_pool(&synthetic->listed);
	release_pool(&synthetic->unlisted);
}

/* At most half of the pool is kept, so the search ends. */
static uint32_t next_in_ring(const struct synthetic *synthetic)
{
	const struct synthetic_pool *pool = &synthetic->unlisted;
	uint32_t size = MIN(pool->limit, SYNTHETIC_MAX_UNLISTED + synthetic->kept_count);
	uint32_t index = synthetic->turn % size;

	while (index < pool->count && pool->entries[index].kept)
		index = (index + 1) % size;
	return pool->first_address + index;
}

uint32_t synthetic_next(const struct synthetic *synthetic, bool listed)
{
	const struct synthetic_pool *pool = &synthetic->listed;

	if (!listed)
		return next_in_ring(synthetic);
	return pool->count < pool->limit ? pool->first_address + pool->count : 0;
}

static bool holds(const struct synthetic_pool *pool, uint32_t address)
{
	return address - pool->first_address < pool->limit;
}

const char *synthetic_name(const struct synthetic *synthetic, uint32_t address)
{
	const struct synthetic_pool *pool =
		holds(&synthetic->listed, address) ? &synthetic->listed : &synthetic->unlisted;
	uint32_t index = address - pool->first_address;

	return index < pool->count ? pool->entries[index].name : NULL;
}

bool synthetic_is_vacant(const struct synthetic *synthetic, uint32_t address)
{
	bool can_keep = holds(&synthetic->unlisted, address) &&
			synthetic->kept_count < synthetic->unlisted.limit / 2;

	return (holds(&synthetic->listed, address) || can_keep) &&
	       !synthetic_name(synthetic, address);
}

static int store(struct synthetic_pool *pool, uint32_t index, const char *name)
{
	AUTO_FREE char *copy = strdup(name);

	if (!copy)
		return -1;
	if (index >= pool->capacity) {
		struct synthetic_entry *entries =
			reallocarray(pool->entries, 2 * index + 1, sizeof(*entries));

		if (!entries)
			return -1;
		pool->entries = entries;
		pool->capacity = 2 * index + 1;
	}
	while (pool->count <= index)
		pool->entries[pool->count++] = (struct synthetic_entry){ 0 };
	free(pool->entries[index].name);
	pool->entries[index].name = take_ptr(&copy);
	return 0;
}

int synthetic_assign(struct synthetic *synthetic, uint32_t address, const char *name)
{
	bool listed = holds(&synthetic->listed, address);
	struct synthetic_pool *pool = listed ? &synthetic->listed : &synthetic->unlisted;

	if (store(pool, address - pool->first_address, name) < 0)
		return -1;
	if (!listed)
		synthetic->turn = address - pool->first_address + 1;
	return 0;
}

bool synthetic_keep(struct synthetic *synthetic, uint32_t address)
{
	struct synthetic_pool *pool = &synthetic->unlisted;
	uint32_t index = address - pool->first_address;

	if (index >= pool->count || pool->entries[index].kept ||
	    synthetic->kept_count >= pool->limit / 2)
		return false;
	pool->entries[index].kept = true;
	synthetic->kept_count++;
	return true;
}

void synthetic_visit(const struct synthetic *synthetic,
		     void (*visit)(void *context, const char *name, uint32_t address),
		     void *context)
{
	const struct synthetic_pool *pools[] = { &synthetic->listed, &synthetic->unlisted };

	for (size_t p = 0; p < COUNT_OF(pools); p++)
		for (uint32_t i = 0; i < pools[p]->count; i++)
			if (pools[p]->entries[i].name)
				visit(context, pools[p]->entries[i].name,
				      pools[p]->first_address + i);
}
