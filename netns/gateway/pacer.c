#include "netns/gateway/pacer.h"

static int64_t *soonest_turn(struct pacer *pacer)
{
	int64_t *soonest = pacer->lapses_at_ms;

	for (size_t i = 1; i < PACER_TURNS; i++)
		if (pacer->lapses_at_ms[i] < *soonest)
			soonest = &pacer->lapses_at_ms[i];
	return soonest;
}

static void serve(struct pacer *pacer)
{
	int64_t now = clock_monotonic_ms();

	for (struct pacer_ticket *ticket; (ticket = TAILQ_FIRST(&pacer->waiting));) {
		int64_t *turn = soonest_turn(pacer);

		if (*turn > now) {
			watch_for_ms(pacer->timer, *turn - now);
			return;
		}
		TAILQ_REMOVE(&pacer->waiting, ticket, entry);
		*turn = now + PACER_TURN_MS;
		ticket->turn = turn;
		ticket->lapses_at_ms = *turn;
		event_active(ticket->go, EV_TIMEOUT, 0);
	}
}

static void on_timer(int fd, short what, void *pacer)
{
	serve(pacer);
}

int pacer_init(struct pacer *pacer, struct event_base *base)
{
	*pacer = (struct pacer){ .timer = evtimer_new(base, on_timer, pacer) };
	TAILQ_INIT(&pacer->waiting);
	return pacer->timer ? 0 : -1;
}

void pacer_release(struct pacer *pacer)
{
	watch_free(&pacer->timer);
}

void pacer_join(struct pacer *pacer, struct pacer_ticket *ticket, struct event *go)
{
	bool is_first = TAILQ_EMPTY(&pacer->waiting);

	*ticket = (struct pacer_ticket){ .pacer = pacer, .go = go };
	TAILQ_INSERT_TAIL(&pacer->waiting, ticket, entry);
	if (is_first)
		serve(pacer);
}

/* The next starts in a later round of the loop, so that dials that fail at once cannot keep it. */
void pacer_finish(struct pacer_ticket *ticket)
{
	if (!ticket->turn || *ticket->turn != ticket->lapses_at_ms)
		return;
	*ticket->turn = 0;
	if (!TAILQ_EMPTY(&ticket->pacer->waiting))
		watch_for_ms(ticket->pacer->timer, 0);
}

void pacer_leave(struct pacer_ticket *ticket)
{
	if (ticket->pacer && !ticket->turn)
		TAILQ_REMOVE(&ticket->pacer->waiting, ticket, entry);
	*ticket = (struct pacer_ticket){ 0 };
}
