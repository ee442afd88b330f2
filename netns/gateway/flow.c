/*
 * Every flow splices through one pipe, which is empty again before each call returns: what the
 * receiver does not take moves to the flow's backlog. A pipe for each flow would triple the
 * descriptors, and past a thousand pipes the kernel shrinks a user's new ones to two pages.
 */
#include "netns/gateway/flow.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "netns/gateway/pump.h"

/* A flow is worth a pump once it has carried this much, and a read is half full. */
#define BULK_BYTES (1024 * 1024)

static int conduit[2];
static char scratch[FLOW_CHUNK];

int flow_prepare(struct error *err)
{
	if (pipe2(conduit, O_NONBLOCK | O_CLOEXEC) < 0)
		return error_sys(err, "cannot make the relay's pipe");

	/* Only speed depends on this. */
	fcntl(conduit[0], F_SETPIPE_SZ, 2 * FLOW_CHUNK);
	return 0;
}

int flow_from(struct flow *flow, struct event_base *base, int fd, event_callback_fn on_readable,
	      void *context)
{
	flow->backlog = evbuffer_new();
	flow->readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, context);
	return flow->backlog && flow->readable ? 0 : -1;
}

int flow_to(struct flow *flow, int fd, event_callback_fn on_writable, void *context)
{
	flow->writable = event_new(event_get_base(flow->readable), fd, EV_WRITE | EV_PERSIST,
				   on_writable, context);
	return flow->writable ? 0 : -1;
}

static void take_back(struct flow *flow)
{
	struct pump_result result = pump_recall(take_ptr(&flow->pump));

	flow->taken += result.taken;
	flow->passed += result.taken - result.left;
	if (result.read_errnum ||
	    (result.left && evbuffer_add(flow->backlog, result.rest, result.left) < 0))
		flow->state = FLOW_FAILED;
	else if (result.write_errnum)
		flow->state = FLOW_STOPPED;
}

static void on_pump_stopped(void *context)
{
	struct flow *flow = context;

	take_back(flow);
	event_active(flow->writable, EV_WRITE, 0);
}

void flow_release(struct flow *flow)
{
	if (flow->pump)
		take_back(flow);
	watch_free(&flow->readable);
	watch_free(&flow->writable);
	if (flow->backlog)
		evbuffer_free(take_ptr(&flow->backlog));
}

static size_t note_read(struct flow *flow, ssize_t n)
{
	if (n == 0)
		flow->state = FLOW_ENDING;
	else if (n < 0 && errno != EAGAIN)
		flow->state = FLOW_FAILED;
	flow->taken += MAX(n, 0);
	return MAX(n, 0);
}

static size_t note_write(struct flow *flow, ssize_t n)
{
	if (n < 0 && errno != EAGAIN)
		flow->state = FLOW_STOPPED;
	flow->passed += MAX(n, 0);
	meter_add(flow->meter, MAX(n, 0));
	return MAX(n, 0);
}

static void keep(struct flow *flow, size_t length)
{
	if (length && evbuffer_add(flow->backlog, scratch, length) < 0)
		flow->state = FLOW_FAILED;
}

size_t flow_read(struct flow *flow, const void **data)
{
	size_t length = note_read(flow, read(event_get_fd(flow->readable), scratch, FLOW_CHUNK));

	keep(flow, length);
	*data = scratch;
	return length;
}

/* A budget is counted to the byte, so a flow under one stays here. */
static void lend(struct flow *flow, uint64_t most)
{
	if (flow->state == FLOW_OPEN && flow->passed >= BULK_BYTES && most >= BULK_BYTES &&
	    meter_room(flow->meter) == UINT64_MAX)
		flow->pump = pump_lend(event_get_fd(flow->readable), event_get_fd(flow->writable),
				       most, on_pump_stopped, flow);
}

void flow_splice(struct flow *flow, uint64_t most)
{
	if (!flow->writable || flow->limit != FLOW_UNLIMITED ||
	    meter_room(flow->meter) < FLOW_CHUNK || evbuffer_get_length(flow->backlog)) {
		flow_read(flow, &(const void *){ NULL });
		return;
	}

	int from = event_get_fd(flow->readable), to = event_get_fd(flow->writable);
	size_t length = note_read(
		flow, splice(from, NULL, conduit[1], NULL, FLOW_CHUNK, SPLICE_F_NONBLOCK));
	size_t left = length;

	/* splice() stops at an urgent byte for good, where read() steps over it. */
	if (left == 0 && flow->state != FLOW_FAILED) {
		flow->state = FLOW_OPEN;
		flow_read(flow, &(const void *){ NULL });
	}
	if (left)
		left -= note_write(flow,
				   splice(conduit[0], NULL, to, NULL, left, SPLICE_F_NONBLOCK));

	/* A byte left in the pipe would reach another session. */
	if (left && read(conduit[0], scratch, left) != (ssize_t)left)
		abort();
	keep(flow, left);
	if (!left && length >= FLOW_CHUNK / 2)
		lend(flow, most - length);
}

static size_t sendable(const struct flow *flow)
{
	return MIN(MIN(evbuffer_get_length(flow->backlog), flow->limit - flow->passed),
		   meter_room(flow->meter));
}

bool flow_holds_back(const struct flow *flow)
{
	return evbuffer_get_length(flow->backlog) > sendable(flow);
}

void flow_cut_short(struct flow *flow)
{
	struct evbuffer *kept = evbuffer_new();

	if (!kept || evbuffer_remove_buffer(flow->backlog, kept, sendable(flow)) < 0)
		flow->state = FLOW_FAILED;
	else if (flow->state == FLOW_OPEN)
		flow->state = FLOW_ENDING;
	if (kept) {
		evbuffer_free(flow->backlog);
		flow->backlog = kept;
	}
}

static void want(struct flow *flow, struct event *event, bool wanted)
{
	if (event && (wanted ? event_add(event, NULL) : event_del(event)) < 0)
		flow->state = FLOW_FAILED;
}

static void write_backlog(struct flow *flow)
{
	int to = event_get_fd(flow->writable);

	if (sendable(flow))
		note_write(flow, evbuffer_write_atmost(flow->backlog, to, sendable(flow)));
	if (flow->state == FLOW_ENDING && evbuffer_get_length(flow->backlog) == 0)
		flow->state = shutdown(to, SHUT_WR) < 0 ? FLOW_STOPPED : FLOW_ENDED;
}

void flow_advance(struct flow *flow)
{
	if (!flow->readable)
		return;
	if (flow->writable && flow->state <= FLOW_ENDING)
		write_backlog(flow);
	want(flow, flow->readable, flow->state == FLOW_OPEN && !sendable(flow) && !flow->pump);
	want(flow, flow->writable, flow->state <= FLOW_ENDING && sendable(flow));
}

bool flow_pair_is_broken(const struct flow *one, const struct flow *other)
{
	if (one->state == FLOW_FAILED || other->state == FLOW_FAILED)
		return true;
	return (one->state == FLOW_STOPPED && other->state >= FLOW_ENDED) ||
	       (other->state == FLOW_STOPPED && one->state >= FLOW_ENDED);
}
