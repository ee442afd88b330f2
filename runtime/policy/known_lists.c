#include "runtime/policy/known_lists.h"

#include <string.h>

#define SHORTEST 128
#define MOST_LISTS 32
#define MOST_ENTRIES 200000

/* The latest first. */
static struct pattern_set lists[MOST_LISTS];
static size_t list_count, entry_count;

static void move_to_front(size_t index)
{
	struct pattern_set moved = lists[index];

	memmove(lists + 1, lists, index * sizeof(*lists));
	lists[0] = moved;
}

const struct pattern_set *known_lists_find(const json_t *texts)
{
	for (size_t i = 0; i < list_count; i++)
		if (json_equal(lists[i].texts, texts)) {
			move_to_front(i);
			return &lists[0];
		}
	return NULL;
}

static void forget_oldest(void)
{
	entry_count -= lists[--list_count].count;
	pattern_set_clear(&lists[list_count]);
}

void known_lists_keep(struct pattern_set *set)
{
	if (set->count < SHORTEST)
		return;
	if (!set->texts)
		set->texts = pattern_set_describe(set);
	if (!set->texts)
		return;

	/* It may have been written in another way than last time. */
	if (known_lists_find(set->texts)) {
		pattern_set_share(set, &lists[0]);
		return;
	}
	while (list_count == MOST_LISTS || (list_count && entry_count + set->count > MOST_ENTRIES))
		forget_oldest();
	entry_count += set->count;
	pattern_set_share(&lists[list_count], set);
	move_to_front(list_count++);
}
