#include "netns/gateway/inbox.h"

#include <stdbool.h>
#include <string.h>

struct letter {
	STAILQ_ENTRY(letter) entry;
	struct envelope envelope;
	uint8_t data[];
};

static struct letter *take_first(struct inbox *inbox)
{
	struct letter *letter = STAILQ_FIRST(&inbox->letters);

	STAILQ_REMOVE_HEAD(&inbox->letters, entry);
	inbox->bytes -= letter->envelope.length;
	if (--inbox->count == 0)
		LIST_REMOVE(inbox, entry);
	return letter;
}

static void serve(struct inbox_round *round, size_t most)
{
	for (struct inbox *inbox, *next = LIST_FIRST(&round->waiting); (inbox = next);) {
		next = LIST_NEXT(inbox, entry);
		for (size_t i = 0; i < most && inbox->count; i++) {
			AUTO_FREE struct letter *letter = take_first(inbox);

			letter->envelope.deliver(&letter->envelope, letter->data);
		}
	}
}

/* A timer, so that the sockets are read between two turns. */
static void on_turn(int fd, short what, void *context)
{
	struct inbox_round *round = context;

	serve(round, INBOX_PER_TURN);
	if (!LIST_EMPTY(&round->waiting))
		watch_for_ms(round->turn, 0);
}

int inbox_round_init(struct inbox_round *round, struct event_base *base)
{
	*round = (struct inbox_round){ .turn = evtimer_new(base, on_turn, round) };
	return round->turn ? 0 : -1;
}

void inbox_round_finish(struct inbox_round *round)
{
	serve(round, INBOX_MAX_LETTERS);
}

void inbox_put(struct inbox_round *round, struct inbox *inbox, const struct envelope *envelope,
	       const uint8_t *data)
{
	bool has_room = inbox->count < INBOX_MAX_LETTERS &&
			inbox->bytes + envelope->length <= INBOX_MAX_BYTES;
	struct letter *letter = has_room ? malloc(sizeof(*letter) + envelope->length) : NULL;

	if (!letter)
		return;
	letter->envelope = *envelope;
	memcpy(letter->data, data, envelope->length);
	if (inbox->count++ == 0) {
		STAILQ_INIT(&inbox->letters);
		LIST_INSERT_HEAD(&round->waiting, inbox, entry);
		event_active(round->turn, EV_TIMEOUT, 0);
	}
	inbox->bytes += envelope->length;
	STAILQ_INSERT_TAIL(&inbox->letters, letter, entry);
}

void inbox_clear(struct inbox *inbox)
{
	while (inbox->count)
		free(take_first(inbox));
}
