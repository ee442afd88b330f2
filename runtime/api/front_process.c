#include "runtime/api/front_process.h"

#include <poll.h>
#include <sys/param.h>

#include "runtime/api/front_listener.h"
#include "runtime/api/front_protocol.h"
#include "runtime/api/front_questions.h"
#include "runtime/api/front_tls.h"
#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/message.h"
#include "runtime/base/process.h"
#include "runtime/confine/id_range.h"

#define DEFAULT_TIMEOUT_MS 30000
#define DEFAULT_MAX_CONNECTIONS 8192

#define START_WAIT_MS 30000
#define STOP_WAIT_MS 2000

/* A front that lasted is replaced at once; while they keep dying young, the wait doubles. */
#define LASTED_MS 1000
#define FIRST_DELAY_MS 10
#define LONGEST_DELAY_MS 5000

struct front_process {
	struct manager *manager;
	struct http_server *server;
	const struct config *config;
	const struct front_gate *gate; /* or NULL */
	struct front_settings settings;
	char address[FRONT_ADDRESS_TEXT_SIZE];
	char path[PATH_MAX];
	int ids_fd, listener_fd, tls_fds[TLS_FILE_COUNT];

	int pidfd, control_fd;
	struct wakeup asked, exited, restart;
	int64_t started_ms, delay_ms;
};

/* Sends the certificate and key too, if there are any. */
static int send_order(struct front_process *process, enum front_message_type type)
{
	struct message message = {
		.version = FRONT_PROTOCOL_VERSION,
		.type = type,
		.payload = &process->settings,
		.length = sizeof(process->settings),
		.fds = { process->tls_fds[TLS_CERTIFICATE], process->tls_fds[TLS_KEY] },
		.fd_count = process->config->tls_key ? TLS_FILE_COUNT : 0,
	};

	return message_send(process->control_fd, &message, MSG_DONTWAIT);
}

static void hang_up(struct front_process *process)
{
	wakeup_stop(&process->asked);
	close_fd(&process->control_fd);
}

/* Returns its exit status. */
static int end_front(struct front_process *process, int patience_ms)
{
	hang_up(process);
	wakeup_stop(&process->exited);
	if (process->pidfd < 0)
		return -1;

	AUTO_CLOSE int pidfd = take_fd(&process->pidfd);
	poll(&(struct pollfd){ .fd = pidfd, .events = POLLIN }, 1, patience_ms);
	process_kill(pidfd);
	return process_reap(pidfd);
}

static void replace(struct front_process *process, const struct error *why)
{
	log_error(why);
	hang_up(process);
	process_kill(process->pidfd);
}

static void on_asked(void *context)
{
	struct front_process *process = context;
	struct error err;

	if (front_questions_answer(process->control_fd, process->manager, process->server,
				   process->gate, &err) < 0)
		replace(process, &err);
}

static void schedule_restart(struct front_process *process)
{
	if (clock_monotonic_ms() - process->started_ms >= LASTED_MS)
		process->delay_ms = 0;
	wakeup_after(&process->restart, process->delay_ms);
	process->delay_ms = MIN(MAX(process->delay_ms * 2, FIRST_DELAY_MS), LONGEST_DELAY_MS);
}

static void on_exited(void *context)
{
	log_line("session-front ended with status %d; starting another", end_front(context, 0));
	schedule_restart(context);
}

static int spawn(struct front_process *process, struct error *err)
{
	int pair[2];

	process->started_ms = clock_monotonic_ms();
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make the front's control socket");

	AUTO_CLOSE int theirs = pair[1];
	process->control_fd = pair[0];
	if (send_order(process, FRONT_START) < 0)
		return error_sys(err, "cannot give the front its settings");
	process->pidfd = process_spawn((const char *[]){ process->path, NULL },
				       (int[]){ theirs, process->listener_fd }, 2, err);
	if (process->pidfd < 0 ||
	    wakeup_when_ready(&process->exited, process->pidfd, EV_READ, err) < 0)
		return -1;
	return wakeup_when_ready(&process->asked, process->control_fd, EV_READ, err);
}

static void on_restart(void *context)
{
	struct error err;

	if (spawn(context, &err) == 0)
		return;
	log_error(&err);
	end_front(context, 0);
	schedule_restart(context);
}

/* Its first message says that it is confined. */
static int await_ready(struct front_process *process, struct error *err)
{
	struct pollfd control = { .fd = process->control_fd, .events = POLLIN };

	if (poll(&control, 1, START_WAIT_MS) == 1 && control.revents == POLLIN)
		return 0;
	error_set(err, ERROR_INTERNAL, "session-front did not start");
	return error_remedy(err, "see the manager's log");
}

static int open_listener(struct front_process *process, struct error *err)
{
	const struct config *config = process->config;
	union front_address address;

	if (front_address_parse(config->listen, &address, err) < 0)
		return -1;
	if (!config->tls_key && !config->allow_plain_tcp && !front_address_is_loopback(&address)) {
		error_set(err, ERROR_INVALID,
			  "without TLS, tokens sent to %s could be read on the way",
			  config->listen);
		return error_remedy(err,
				    "give a certificate and key in the --config file, listen on "
				    "loopback, or set allow_plain_tcp there");
	}
	if (config->tls_key &&
	    front_tls_load(config->tls_certificate, config->tls_key, process->tls_fds, err) < 0)
		return -1;
	process->listener_fd = front_listener_open(&address, process->settings.timeout_ms, err);
	if (process->listener_fd < 0)
		return -1;
	log_line("%s on %s://%s", process->gate ? "serving a console" : "listening",
		 config->tls_key ? "https" : "http",
		 front_address_format(process->address, &address));
	return 0;
}

static int launch(struct front_process *process, struct error *err)
{
	struct id_pool pool = { .first = process->config->first_id,
				.ranges = process->config->id_ranges };

	if (process_sibling_path("session-front", process->path, sizeof(process->path), err) < 0)
		return -1;
	process->ids_fd = id_range_claim(&pool, &process->settings.id, err);
	if (process->ids_fd < 0 || open_listener(process, err) < 0 || spawn(process, err) < 0)
		return -1;
	return await_ready(process, err);
}

const char *front_process_address(const struct front_process *process)
{
	return process->address;
}

struct front_process *front_process_start(struct manager *manager, struct http_server *server,
					  const struct config *config,
					  const struct front_gate *gate, struct error *err)
{
	struct front_process *process = malloc(sizeof(*process));

	if (!process) {
		error_sys(err, "cannot start session-front");
		return NULL;
	}
	*process = (struct front_process){
		.manager = manager,
		.server = server,
		.config = config,
		.gate = gate,
		.settings.timeout_ms = config->client_timeout_ms ?: DEFAULT_TIMEOUT_MS,
		.settings.max_connections = config->max_connections ?: DEFAULT_MAX_CONNECTIONS,
		.settings.is_local = gate != NULL,
		.ids_fd = -1,
		.listener_fd = -1,
		.tls_fds = { -1, -1 },
		.pidfd = -1,
		.control_fd = -1,
	};
	wakeup_init(&process->asked, server->base, on_asked, process);
	wakeup_init(&process->exited, server->base, on_exited, process);
	wakeup_init(&process->restart, server->base, on_restart, process);
	if (launch(process, err) < 0)
		front_process_stop(take_ptr(&process));
	return process;
}

void front_process_reload(struct front_process *process)
{
	const struct config *config = process->config;
	struct error err;

	if (!config->tls_key)
		return;
	if (front_tls_load(config->tls_certificate, config->tls_key, process->tls_fds, &err) < 0) {
		error_prefix(&err, "keeping the old certificate");
		log_error(&err);
		return;
	}
	if (process->control_fd >= 0 && send_order(process, FRONT_RELOAD) < 0) {
		error_sys(&err, "session-front does not take the new certificate");
		replace(process, &err);
	}
	log_line("reloaded %s", config->tls_certificate);
}

void front_process_stop(struct front_process *process)
{
	if (!process)
		return;
	wakeup_stop(&process->restart);
	end_front(process, process->gate ? 0 : STOP_WAIT_MS);
	close_fd(&process->listener_fd);
	close_fd(&process->tls_fds[TLS_CERTIFICATE]);
	close_fd(&process->tls_fds[TLS_KEY]);
	close_fd(&process->ids_fd);
	free(process);
}
