#include "runtime/api/service.h"

#include <signal.h>
#include <sys/signalfd.h>

#include "runtime/api/capacity_report.h"
#include "runtime/api/front_process.h"
#include "runtime/api/router.h"
#include "runtime/base/clock.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/token.h"

/* What has not ended by then is cleared by the next manager. */
#define STOP_PATIENCE_MS 10000
#define STOP_POLL_MS 2

static void continue_stopping(void *context)
{
	struct service *service = context;

	manager_stop(service->manager, false);
	http_server_close(&service->server);
	front_process_stop(take_ptr(&service->front));
	if (manager_is_busy(service->manager) && clock_monotonic_ms() < service->stop_by)
		wakeup_after(&service->stopping, STOP_POLL_MS);
	else
		event_base_loopbreak(service->base);
}

void service_stop(struct service *service)
{
	if (service->stop_by)
		return;
	service->stop_by = clock_monotonic_ms() + STOP_PATIENCE_MS;
	wakeup_after(&service->stopping, 0);
}

static void on_signal(void *context)
{
	struct service *service = context;
	struct signalfd_siginfo info;

	if (read(service->signal_fd, &info, sizeof(info)) <= 0)
		return;
	if (info.ssi_signo != SIGHUP)
		service_stop(service);
	else if (service->front)
		front_process_reload(service->front);
}

static int catch_signals(struct service *service, struct error *err)
{
	sigset_t caught;

	sigemptyset(&caught);
	sigaddset(&caught, SIGTERM);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	service->signal_fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
	if (service->signal_fd < 0 || sigprocmask(SIG_BLOCK, &caught, NULL) < 0)
		return error_sys(err, "cannot catch signals");
	wakeup_init(&service->signalled, service->base, on_signal, service);
	return wakeup_when_ready(&service->signalled, service->signal_fd, EV_READ, err);
}

static struct event_base *new_event_base(void)
{
	struct event_config *needs = event_config_new();
	struct event_base *base = NULL;

	if (needs && event_config_require_features(needs, EV_FEATURE_ET) == 0 &&
	    event_config_set_flag(needs, EVENT_BASE_FLAG_IGNORE_ENV) == 0)
		base = event_base_new_with_config(needs);
	if (needs)
		event_config_free(needs);
	return base;
}

static bool has_valid_token(void *manager, const struct caller *caller)
{
	struct error unused;

	return token_check(manager, caller, &unused) == 0;
}

static void on_declared(void *context)
{
	struct service *service = context;

	http_server_cut(&service->server, has_valid_token, service->manager);
}

static int join_cluster(struct service *service, const struct config *config, struct error *err)
{
	if (declared_start(service->manager, on_declared, service, err) < 0)
		return -1;
	if (!config->node_report)
		return 0;
	service->capacity_report =
		capacity_report_start(service->base, service->manager, config->node_report, err);
	return service->capacity_report ? 0 : -1;
}

int service_open(struct service *service, const struct state_directory *state,
		 const struct config *config, struct error *err)
{
	*service = (struct service){
		.state = state, .config = config, .base = new_event_base(), .signal_fd = -1
	};
	if (!service->base)
		return error_sys(err, "cannot make an event loop");
	wakeup_init(&service->stopping, service->base, continue_stopping, service);
	if (catch_signals(service, err) < 0 || state_directory_write_pid(state, err) < 0)
		return -1;
	service->manager = manager_open(service->base, state, config, err);
	if (!service->manager)
		return -1;
	service->server = (struct http_server){ .base = service->base,
						.service = &router,
						.context = service };
	if (join_cluster(service, config, err) < 0)
		return -1;
	if (config->listen) {
		service->front =
			front_process_start(service->manager, &service->server, config, NULL, err);
		if (!service->front)
			return -1;
	}
	return http_server_listen(&service->server, state->fd, STATE_SOCKET, err);
}

void service_run(struct service *service)
{
	event_base_dispatch(service->base);
}

void service_close(struct service *service)
{
	http_server_close(&service->server);
	front_process_stop(service->front);
	capacity_report_stop(service->capacity_report);
	manager_close(service->manager);
	wakeup_stop(&service->signalled);
	wakeup_stop(&service->stopping);
	close_fd(&service->signal_fd);
	if (service->base)
		event_base_free(service->base);
	unlinkat(service->state->fd, STATE_PID_FILE, 0);
}
