#include "netns/flush_queue.h"

#include "netns/watch.h"

struct flush {
	TAILQ_ENTRY(flush) entry;
	struct flush_queue *queue;
	uint64_t serial;
	struct event *timer;
	void (*done)(void *context);
	void *context;
};

void flush_queue_init(struct flush_queue *queue)
{
	TAILQ_INIT(&queue->waiting);
	queue->last_serial = 0;
}

static void forget(struct flush_queue *queue, struct flush *flush)
{
	TAILQ_REMOVE(&queue->waiting, flush, entry);
	watch_free(&flush->timer);
	free(flush);
}

void flush_queue_release(struct flush_queue *queue)
{
	while (!TAILQ_EMPTY(&queue->waiting))
		forget(queue, TAILQ_FIRST(&queue->waiting));
}

static void on_due(int fd, short what, void *context)
{
	struct flush flush = *(struct flush *)context;

	forget(flush.queue, context);
	flush.done(flush.context);
}

uint64_t flush_queue_add(struct flush_queue *queue, struct event_base *base, int64_t wait_ms,
			 void (*done)(void *context), void *context)
{
	struct flush *flush = malloc(sizeof(*flush));

	if (!flush)
		return 0;
	*flush = (struct flush){ .queue = queue,
				 .serial = ++queue->last_serial,
				 .timer = evtimer_new(base, on_due, flush),
				 .done = done,
				 .context = context };
	TAILQ_INSERT_TAIL(&queue->waiting, flush, entry);
	if (!flush->timer || watch_for_ms(flush->timer, wait_ms) < 0) {
		forget(queue, flush);
		return 0;
	}
	return flush->serial;
}

void flush_queue_finish(struct flush_queue *queue, uint64_t serial)
{
	struct flush *flush;

	TAILQ_FOREACH(flush, &queue->waiting, entry)
		if (flush->serial <= serial)
			event_active(flush->timer, EV_TIMEOUT, 0);
}
