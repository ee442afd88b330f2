/* session-front: the one process that reads from peers with no token yet. See docs/remote.md. */
#include <openssl/evp.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

#include "runtime/api/front/confinement.h"
#include "runtime/api/front/deadlines.h"
#include "runtime/base/clock.h"
#include "runtime/base/log.h"

#define RESERVED_FDS 32
#define FDS_PER_CONNECTION 2

#define CHECKS_PER_TIMEOUT 8
#define REST_MS 50

/* After the manager has gone, for the replies that it left to be sent. */
#define DRAIN_MS 1000
#define DRAIN_POLL_MS 5

struct front {
	struct clients clients;
	struct wakeup accepting, resting, checking, draining;
	int64_t drain_by;
};

static void on_acceptable(void *context)
{
	struct front *front = context;
	union front_address peer;
	int fd = accept4(FRONT_LISTENER_FD, &peer.any, &(socklen_t){ sizeof(peer) }, SOCK_NONBLOCK);

	if (fd >= 0) {
		client_open(&front->clients, fd, &peer);
	} else if (errno == EINVAL) {
		_exit(EXIT_FAILURE);
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		/* Short of memory, the listener stays readable. */
		wakeup_stop(&front->accepting);
		wakeup_after(&front->resting, REST_MS);
	}
}

static void start_accepting(void *context)
{
	struct front *front = context;
	struct error ignored;

	if (wakeup_when_ready(&front->accepting, FRONT_LISTENER_FD, EV_READ, &ignored) < 0)
		wakeup_after(&front->resting, REST_MS);
}

static void check_deadlines(void *context)
{
	struct front *front = context;

	deadlines_enforce(&front->clients);
	wakeup_after(&front->checking,
		     front->clients.control.settings.timeout_ms / CHECKS_PER_TIMEOUT);
}

static bool holds_a_reply(const struct clients *clients)
{
	const struct client *client;

	LIST_FOREACH(client, &clients->all, entry)
		if (client->manager.fd >= 0 || window_length(&client->talk.output) > 0)
			return true;
	return false;
}

static void drain(void *context)
{
	struct front *front = context;

	wakeup_stop(&front->accepting);
	wakeup_stop(&front->resting);
	if (!front->drain_by)
		front->drain_by = clock_monotonic_ms() + DRAIN_MS;
	if (holds_a_reply(&front->clients) && clock_monotonic_ms() < front->drain_by)
		wakeup_after(&front->draining, DRAIN_POLL_MS);
	else
		event_base_loopbreak(front->clients.base);
}

/* The manager has raised the limit as far as it goes. */
static int size_roster(struct clients *clients, struct error *err)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0 || files.rlim_cur < (rlim_t)2 * RESERVED_FDS)
		return error_set(err, ERROR_INTERNAL, "the limit on open files is too low");

	size_t wanted = clients->control.settings.max_connections;
	size_t most = MIN(wanted, (files.rlim_cur - RESERVED_FDS) / FDS_PER_CONNECTION);
	if (most < wanted)
		log_line("the limit on open files allows only %zu connections", most);
	roster_init(&clients->roster, most);
	return 0;
}

/* All that needs a file, or a system call which confinement takes away. */
static int prepare(struct error *err)
{
	uint8_t digest[FRONT_DIGEST_SIZE];

	signal(SIGPIPE, SIG_IGN);
	tzset();
	json_object_seed(0);
	if (EVP_Digest("", 0, digest, NULL, EVP_sha256(), NULL) != 1)
		return error_set(err, ERROR_INTERNAL, "OpenSSL has no SHA-256");
	return 0;
}

static int run(struct front *front, struct error *err)
{
	struct control *control = &front->clients.control;
	struct event_base *base = front->clients.base = event_base_new();

	if (!base)
		return error_sys(err, "cannot start the event loop");
	*control = (struct control){ .on_end = drain, .context = front };
	if (prepare(err) < 0 || control_open(control, base, err) < 0 ||
	    size_roster(&front->clients, err) < 0 ||
	    confinement_enter(control->settings.id, err) < 0 || control_report_ready(err) < 0)
		return -1;
	wakeup_init(&front->accepting, base, on_acceptable, front);
	wakeup_init(&front->resting, base, start_accepting, front);
	wakeup_init(&front->checking, base, check_deadlines, front);
	wakeup_init(&front->draining, base, drain, front);
	start_accepting(front);
	check_deadlines(front);
	return event_base_dispatch(base) < 0 ? error_sys(err, "the event loop failed") : 0;
}

int main(void)
{
	static struct front front;
	struct error err;
	int result = run(&front, &err);

	if (result < 0)
		log_error(&err);

	/* Exit handlers, a sanitizer's among them, need system calls that are gone. */
	_exit(result < 0);
}
