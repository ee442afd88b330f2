/*
 * The event loop and a pump take turns, a byte at a time, on a socket pair: START, perhaps STOP,
 * and then the pump's STOPPED. Between START and STOPPED, the loan and its result are the pump's.
 */
#include "netns/gateway/pump.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "netns/watch.h"

#define MOST_PUMPS 8
#define CHUNK (256 * 1024)

/* A flow that pauses this long does not need a core. */
#define PATIENCE_MS 2

/* After this, other flows get their chance, and the relay sees that this one is moving. */
#define LOAN_MS 100

#define START 's'
#define STOP 'x'
#define STOPPED 'd'

struct pump {
	int loops_end, own_end;
	int conduit[2]; /* empty between loans */
	struct event *stopped;
	void (*on_stopped)(void *context); /* NULL while it is idle */
	void *context;
	atomic_bool recalled;

	bool waited; /* since bytes last moved */
	int from, to;
	uint64_t most;
	struct pump_result result;
	char rest[CHUNK];
};

static struct pump pumps[MOST_PUMPS];
static size_t pump_count;

/* Out of step, a pump could write to a descriptor that has become another session's. */
static void say(int fd, char word)
{
	if (TEMP_FAILURE_RETRY(write(fd, &word, 1)) != 1)
		abort();
}

static void await(int fd, char word)
{
	for (char heard = 0; heard != word;)
		if (TEMP_FAILURE_RETRY(read(fd, &heard, 1)) != 1)
			abort();
}

/*
 * After a splice that moved nothing. Returns whether to try again, which is only once: at an urgent
 * byte, poll() says yes for good and splice() says no.
 */
static bool wait_for(struct pump *pump, int fd, short events, int *errnum)
{
	struct pollfd watched[] = { { fd, events, 0 }, { pump->own_end, POLLIN, 0 } };

	if (errno != EAGAIN) {
		*errnum = errno;
		return false;
	}
	if (pump->waited)
		return false;
	pump->waited = true;
	return poll(watched, COUNT_OF(watched), PATIENCE_MS) > 0 && !watched[1].revents;
}

/* These two return whether to go on. The end of the stream is left for the event loop to find. */
static bool fill(struct pump *pump)
{
	struct pump_result *result = &pump->result;
	ssize_t n = splice(pump->from, NULL, pump->conduit[1], NULL,
			   MIN(CHUNK, pump->most - result->taken), SPLICE_F_NONBLOCK);

	if (n < 0)
		return wait_for(pump, pump->from, POLLIN, &result->read_errnum);
	pump->waited = false;
	result->taken += n;
	result->left = n;
	return n > 0;
}

static bool drain(struct pump *pump)
{
	struct pump_result *result = &pump->result;
	ssize_t n = splice(pump->conduit[0], NULL, pump->to, NULL, result->left, SPLICE_F_NONBLOCK);

	if (n < 0)
		return wait_for(pump, pump->to, POLLOUT, &result->write_errnum);
	pump->waited = false;
	result->left -= n;
	return true;
}

static void serve_loan(struct pump *pump)
{
	struct pump_result *result = &pump->result;
	int64_t end = clock_monotonic_ms() + LOAN_MS;

	*result = (struct pump_result){ .rest = pump->rest };
	pump->waited = false;
	while (!pump->recalled && clock_monotonic_ms() < end &&
	       (result->left ? drain(pump) : fill(pump)))
		continue;

	/* A byte left in the pipe would reach another session. */
	if (result->left &&
	    read(pump->conduit[0], pump->rest, result->left) != (ssize_t)result->left)
		abort();
}

static void *run(void *context)
{
	struct pump *pump = context;

	for (;;) {
		say(pump->own_end, STOPPED);
		await(pump->own_end, START);
		serve_loan(pump);
	}
	return NULL;
}

static void on_word(int fd, short what, void *context)
{
	struct pump *pump = context;

	pump->on_stopped(pump->context);
}

/* It waits for the thread, whose start needs system calls that confinement takes away. */
static int start(struct pump *pump, struct event_base *base)
{
	pthread_t thread;
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0 ||
	    pipe2(pump->conduit, O_NONBLOCK | O_CLOEXEC) < 0)
		return -1;

	/* Only speed depends on this. */
	fcntl(pump->conduit[0], F_SETPIPE_SZ, 2 * CHUNK);
	pump->loops_end = pair[0];
	pump->own_end = pair[1];
	pump->stopped = event_new(base, pump->loops_end, EV_READ, on_word, pump);
	if (!pump->stopped)
		return -1;
	errno = pthread_create(&thread, NULL, run, pump);
	if (errno)
		return -1;
	await(pump->loops_end, STOPPED);
	return 0;
}

int pump_start_all(struct event_base *base, struct error *err)
{
	cpu_set_t allowed;
	size_t cores = sched_getaffinity(0, sizeof(allowed), &allowed) < 0 ? MOST_PUMPS
									   : CPU_COUNT(&allowed);

	for (; cores > 1 && pump_count < MIN(cores, MOST_PUMPS); pump_count++)
		if (start(&pumps[pump_count], base) < 0)
			return error_sys(err, "cannot start the relay's threads");
	return 0;
}

struct pump *pump_lend(int from, int to, uint64_t most, void (*on_stopped)(void *context),
		       void *context)
{
	struct pump *pump = pumps;

	while (pump < pumps + pump_count && pump->on_stopped)
		pump++;
	if (pump == pumps + pump_count || event_add(pump->stopped, NULL) < 0)
		return NULL;
	pump->from = from;
	pump->to = to;
	pump->most = most;
	pump->on_stopped = on_stopped;
	pump->context = context;
	pump->recalled = false;
	say(pump->loops_end, START);
	return pump;
}

struct pump_result pump_recall(struct pump *pump)
{
	pump->recalled = true;
	say(pump->loops_end, STOP);
	await(pump->loops_end, STOPPED);
	event_del(pump->stopped);
	pump->on_stopped = NULL;
	return pump->result;
}
