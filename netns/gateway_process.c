#include "netns/gateway_process.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>

#include "netns/flush_queue.h"
#include "netns/gateway_channel.h"
#include "netns/watch.h"
#include "runtime/base/log.h"
#include "runtime/base/process.h"

#define FLUSH_WAIT_MS 2000
#define HUNG_MS 20000
#define STOP_WAIT_MS 2000

/* A gateway that lasted is replaced at once; while they keep dying young, the wait doubles. */
#define LASTED_MS 1000
#define FIRST_DELAY_MS 10
#define LONGEST_DELAY_MS 5000

struct gateway_process {
	struct event_base *base;
	struct gateway_process_options options;
	char path[PATH_MAX];
	int pidfd;
	struct gateway_channel *channel; /* NULL while no gateway listens */
	struct event *exited, *restart, *hung;
	int64_t started_ms, delay_ms;
	struct flush_queue flushes;
};

void gateway_process_send(struct gateway_process *process, enum gateway_message_type type,
			  const void *payload, size_t length, int fd)
{
	if (process->channel)
		gateway_channel_send(process->channel, type, payload, length, fd);
	else
		close_fd(&fd);
}

void gateway_process_replace(struct gateway_process *process, const char *why)
{
	if (process->channel)
		gateway_channel_break(process->channel, why);
}

int gateway_process_flush(struct gateway_process *process, void (*done)(void *context),
			  void *context)
{
	uint64_t serial = flush_queue_add(&process->flushes, process->base,
					  process->channel ? FLUSH_WAIT_MS : 0, done, context);

	if (!serial)
		return -1;
	gateway_process_send(process, GATEWAY_FLUSH, &serial, sizeof(serial), -1);
	if (process->channel && !evtimer_pending(process->hung, NULL))
		watch_for_ms(process->hung, HUNG_MS);
	return 0;
}

static void on_hung(int fd, short what, void *process)
{
	gateway_process_replace(process, "has stopped answering");
}

static bool on_message(void *context, struct message *message)
{
	struct gateway_process *process = context;
	const union gateway_payload *payload = message->payload;

	if (!protocol_distrust(message))
		return false;
	event_del(process->hung);
	if (message->type == GATEWAY_FLUSHED)
		flush_queue_finish(&process->flushes, payload->serial);
	else
		process->options.on_message(process->options.context, message);
	return true;
}

static void schedule_restart(struct gateway_process *process)
{
	if (clock_monotonic_ms() - process->started_ms >= LASTED_MS)
		process->delay_ms = 0;
	watch_for_ms(process->restart, process->delay_ms);
	process->delay_ms = MIN(MAX(process->delay_ms * 2, FIRST_DELAY_MS), LONGEST_DELAY_MS);
}

static void on_exited(int fd, short what, void *context)
{
	struct gateway_process *process = context;

	log_line("session-gateway ended with status %d; starting another",
		 process_reap(process->pidfd));
	watch_free(&process->exited);
	close_fd(&process->pidfd);
	schedule_restart(process);
}

/* A dead gateway is noticed here too, once all that it said has been read. */
static void on_broken(void *context, const char *why)
{
	struct gateway_process *process = context;

	log_line("session-gateway %s", why);
	gateway_channel_free(take_ptr(&process->channel));
	event_del(process->hung);
	flush_queue_finish(&process->flushes, UINT64_MAX);
	process_kill(process->pidfd);
	if (event_add(process->exited, NULL) < 0)
		event_active(process->exited, EV_READ, 0);
}

static void end_gateway(struct gateway_process *process, int patience_ms)
{
	gateway_channel_free(take_ptr(&process->channel));
	watch_free(&process->exited);
	if (process->pidfd < 0)
		return;
	poll(&(struct pollfd){ .fd = process->pidfd, .events = POLLIN }, 1, patience_ms);
	process_kill(process->pidfd);
	process_reap(process->pidfd);
	close_fd(&process->pidfd);
}

static int spawn(struct gateway_process *process, struct error *err)
{
	int pair[2], fds[1 + SOCKET_COUNT];
	char id[16];

	process->started_ms = clock_monotonic_ms();
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make the gateway's control socket");
	AUTO_CLOSE int ours = pair[0], theirs = pair[1];

	fds[0] = theirs;
	memcpy(fds + 1, process->options.sockets, SOCKET_COUNT * sizeof(*fds));
	snprintf(id, sizeof(id), "%u", process->options.id);
	process->pidfd =
		process_spawn((const char *[]){ process->path, id, NULL }, fds, COUNT_OF(fds), err);
	if (process->pidfd < 0)
		return -1;

	/* Only an inspected connection brings descriptors, and it ends alone when they are lost. */
	struct gateway_channel_options channel = { .fd = take_fd(&ours),
						   .most_fds = 2,
						   .may_lose_fds = true,
						   .on_message = on_message,
						   .on_broken = on_broken,
						   .context = process };
	process->channel = gateway_channel_new(process->base, &channel);
	process->exited = event_new(process->base, process->pidfd, EV_READ, on_exited, process);
	if (!process->channel || !process->exited) {
		error_sys(err, "cannot watch session-gateway");
		end_gateway(process, 0);
		return -1;
	}
	process->options.on_start(process->options.context, process);
	gateway_process_send(process, GATEWAY_SERVE, "", 0, -1);
	return 0;
}

static void on_restart(int fd, short what, void *context)
{
	struct gateway_process *process = context;
	struct error err;

	if (spawn(process, &err) < 0) {
		log_error(&err);
		schedule_restart(process);
	}
}

static int launch(struct gateway_process *process, struct error *err)
{
	process->restart = evtimer_new(process->base, on_restart, process);
	process->hung = evtimer_new(process->base, on_hung, process);
	if (!process->restart || !process->hung)
		return error_sys(err, "cannot start session-gateway");
	if (process_sibling_path("session-gateway", process->path, sizeof(process->path), err) < 0)
		return -1;
	return spawn(process, err);
}

struct gateway_process *gateway_process_start(struct event_base *base,
					      const struct gateway_process_options *options,
					      struct error *err)
{
	struct gateway_process *process = malloc(sizeof(*process));

	if (!process) {
		error_sys(err, "cannot start session-gateway");
		return NULL;
	}
	*process = (struct gateway_process){ .base = base, .options = *options, .pidfd = -1 };
	flush_queue_init(&process->flushes);
	if (launch(process, err) < 0)
		gateway_process_stop(take_ptr(&process));
	return process;
}

void gateway_process_stop(struct gateway_process *process)
{
	end_gateway(process, STOP_WAIT_MS);
	flush_queue_release(&process->flushes);
	watch_free(&process->restart);
	watch_free(&process->hung);
	free(process);
}
