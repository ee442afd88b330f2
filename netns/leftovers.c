#include "netns/leftovers.h"

#include <string.h>

#include "netns/watch.h"
#include "runtime/base/log.h"

#define RETRY_MS 250

struct leftover {
	LIST_ENTRY(leftover) entry;
	struct netlink *nftables;
	struct elements elements;
	struct event *timer;
};

static void forget(struct leftover *leftover)
{
	LIST_REMOVE(leftover, entry);
	watch_free(&leftover->timer);
	free(leftover->elements.items);
	free(leftover);
}

static void try_again(int fd, short what, void *context)
{
	struct leftover *leftover = context;

	if (elements_remove(&leftover->elements, leftover->nftables) == 0)
		forget(leftover);
}

void leftovers_remove(struct leftovers *leftovers, struct elements *elements)
{
	if (elements_remove(elements, leftovers->nftables) == 0)
		return;
	log_line("cannot yet remove a session's nftables elements: %s", strerror(errno));

	struct leftover *leftover = malloc(sizeof(*leftover));
	if (!leftover) {
		free(elements->items);
		return;
	}
	*leftover = (struct leftover){
		.nftables = leftovers->nftables,
		.elements = *elements,
		.timer = event_new(leftovers->base, -1, EV_PERSIST, try_again, leftover),
	};
	LIST_INSERT_HEAD(&leftovers->waiting, leftover, entry);
	if (!leftover->timer || watch_for_ms(leftover->timer, RETRY_MS) < 0)
		forget(leftover);
}

void leftovers_release(struct leftovers *leftovers)
{
	for (struct leftover *next, *first = LIST_FIRST(&leftovers->waiting); first; first = next) {
		next = LIST_NEXT(first, entry);
		forget(first);
	}
}
