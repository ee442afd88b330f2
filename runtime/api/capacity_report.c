#include "runtime/api/capacity_report.h"

#include <sys/socket.h>

#include "runtime/api/front_listener.h"
#include "runtime/base/log.h"
#include "runtime/manager/node.h"
#include "runtime/manager/wakeup.h"

#define PEER_TIMEOUT_MS 10000

/* The port needs no token, so a flood gets only this much of the manager's loop. */
#define ANSWERS_A_TURN 64
#define REST_MS 20

struct capacity_report {
	struct manager *manager;
	int fd;
	struct wakeup asked, rested;
};

static void answer(void *context)
{
	struct capacity_report *report = context;
	char line[16];
	int length = snprintf(line, sizeof(line), "%u%%\n", node_free_percent(report->manager));

	for (int i = 0; i < ANSWERS_A_TURN; i++) {
		AUTO_CLOSE int peer = accept4(report->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (peer < 0)
			break;
		send(peer, line, length, MSG_NOSIGNAL);
	}
	wakeup_stop(&report->asked);
	wakeup_after(&report->rested, REST_MS);
}

static void resume(void *context)
{
	struct capacity_report *report = context;
	struct error err;

	if (wakeup_when_ready(&report->asked, report->fd, EV_READ, &err) < 0)
		wakeup_after(&report->rested, REST_MS);
}

struct capacity_report *capacity_report_start(struct event_base *base, struct manager *manager,
					      const char *address, struct error *err)
{
	char text[FRONT_ADDRESS_TEXT_SIZE];
	union front_address parsed;
	AUTO_CLOSE int fd = front_address_parse(address, &parsed, err) < 0
				    ? -1
				    : front_listener_open(&parsed, PEER_TIMEOUT_MS, err);

	if (fd < 0) {
		error_prefix(err, "node: report");
		return NULL;
	}

	struct capacity_report *report = malloc(sizeof(*report));
	if (!report) {
		error_sys(err, "cannot report the capacity");
		return NULL;
	}
	*report = (struct capacity_report){ .manager = manager, .fd = take_fd(&fd) };
	wakeup_init(&report->asked, base, answer, report);
	wakeup_init(&report->rested, base, resume, report);
	resume(report);
	log_line("reporting capacity on %s", front_address_format(text, &parsed));
	return report;
}

void capacity_report_stop(struct capacity_report *report)
{
	if (!report)
		return;
	wakeup_stop(&report->asked);
	wakeup_stop(&report->rested);
	close_fd(&report->fd);
	free(report);
}
