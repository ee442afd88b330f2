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
			      .limit = MIN(half - 2, SYNTHETIC_MAX_UNLISTED) },
	};
}

static void release_pool(struct synthetic_pool *pool)
{
	while (pool->count)
		free(pool->names[--pool->count]);
	free(take_ptr(&pool->names));
	pool->capacity = 0;
}

void synthetic_release(struct synthetic *synthetic)
{
	release_pool(&synthetic->listed);
	release_pool(&synthetic->unlisted);
}

uint32_t synthetic_next(const struct synthetic *synthetic, bool listed)
{
	const struct synthetic_pool *pool = &synthetic->listed;

	if (!listed)
		return synthetic->unlisted.first_address + synthetic->turn;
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

	return index < pool->count ? pool->names[index] : NULL;
}

bool synthetic_is_vacant(const struct synthetic *synthetic, uint32_t address)
{
	return holds(&synthetic->listed, address) && !synthetic_name(synthetic, address);
}

static int store(struct synthetic_pool *pool, uint32_t index, const char *name)
{
	AUTO_FREE char *copy = strdup(name);

	if (!copy)
		return -1;
	if (index >= pool->capacity) {
		char **names = reallocarray(pool->names, 2 * index + 1, sizeof(*names));

		if (!names)
			return -1;
		pool->names = names;
		pool->capacity = 2 * index + 1;
	}
	while (pool->count <= index)
		pool->names[pool->count++] = NULL;
	free(pool->names[index]);
	pool->names[index] = take_ptr(&copy);
	return 0;
}

int synthetic_assign(struct synthetic *synthetic, uint32_t address, const char *name)
{
	bool listed = holds(&synthetic->listed, address);
	struct synthetic_pool *pool = listed ? &synthetic->listed : &synthetic->unlisted;

	if (store(pool, address - pool->first_address, name) < 0)
		return -1;
	if (!listed)
		synthetic->turn = (synthetic->turn + 1) % pool->limit;
	return 0;
}

void synthetic_visit(const struct synthetic *synthetic,
		     void (*visit)(void *context, const char *name, uint32_t address),
		     void *context)
{
	const struct synthetic_pool *pools[] = { &synthetic->listed, &synthetic->unlisted };

	for (size_t p = 0; p < COUNT_OF(pools); p++)
		for (uint32_t i = 0; i < pools[p]->count; i++)
			if (pools[p]->names[i])
				visit(context, pools[p]->names[i], pools[p]->first_address + i);
}
