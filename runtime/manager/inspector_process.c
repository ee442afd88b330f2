#include "runtime/manager/inspector_process.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/process.h"
#include "runtime/base/text.h"
#include "runtime/manager/inspector.h"

#define PROGRAM "session-inspector"
#define REPORTS_PER_TURN 64
#define SWEEP_MS 2000

/* The socket is the only queue: room for a few thousand connections while the process starts. */
#define SEND_BUFFER_SIZE (8 * 1024 * 1024)

/* While they keep dying young, one is started in each such time. */
#define LASTED_MS 1000
#define PATIENCE 3

void inspector_process_kill(struct inspector *inspector)
{
	wakeup_stop(&inspector->hearing);
	close_fd(&inspector->control_fd);
	json_object_clear(inspector->sent);
	if (inspector->pidfd >= 0)
		process_kill(inspector->pidfd);
}

/* The process has been killed, and can block in nothing that a signal does not end. */
static int reap(struct inspector *inspector)
{
	int status = inspector->pidfd < 0 ? 0 : process_reap(inspector->pidfd);

	wakeup_stop(&inspector->exiting);
	close_fd(&inspector->pidfd);
	return status;
}

static void hear(void *context)
{
	struct inspector *inspector = context;

	for (int i = 0; i < REPORTS_PER_TURN && inspector->control_fd >= 0; i++) {
		struct inspector_report report;
		struct message message = { .payload = &report, .length = sizeof(report) };
		int received = message_receive(inspector->control_fd, &message, MSG_DONTWAIT);

		if (received < 0 && errno == EAGAIN)
			return;
		if (received > 0 && inspector_report_distrust(&message))
			inspector_on_report(inspector, message.type, &report);
		else
			inspector_process_kill(inspector);
	}
}

static void on_exited(void *context)
{
	struct inspector *inspector = context;
	bool was_young = clock_monotonic_ms() - inspector->started_ms < LASTED_MS;

	hear(inspector);
	inspector_process_kill(inspector);
	log_line(PROGRAM " of tenant %s ended with status %d", inspector->tenant, reap(inspector));
	inspector->early_deaths = was_young ? inspector->early_deaths + 1 : 0;
}

static void discard(struct inspector *inspector)
{
	inspector_process_kill(inspector);
	reap(inspector);
	wakeup_stop(&inspector->sweeping);
	close_fd(&inspector->ids.fd);
	json_decref(inspector->sent);
	json_decref(inspector->uses);
	LIST_REMOVE(inspector, entry);
	free(inspector);
}

static void sweep(void *context)
{
	struct inspector *inspector = context;
	const struct session *session;

	TAILQ_FOREACH(session, &inspector->manager->sessions, entry)
		if (session->link && strcmp(session->creator.tenant, inspector->tenant) == 0 &&
		    inspector_is_needed(session)) {
			wakeup_after(&inspector->sweeping, SWEEP_MS);
			return;
		}
	discard(inspector);
}

void inspector_stop_all(struct manager *manager)
{
	while (!LIST_EMPTY(&manager->inspectors))
		discard(LIST_FIRST(&manager->inspectors));
}

static int spawn(struct inspector *inspector, struct error *err)
{
	const char *store = inspector_trust_store(inspector->manager);
	AUTO_CLOSE int trust_fd = open(store, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char path[PATH_MAX], id[16];
	int pair[2];

	inspector->started_ms = clock_monotonic_ms();
	if (trust_fd < 0)
		return error_sys(err, "cannot read the trust store %s", store);
	if (process_sibling_path(PROGRAM, path, sizeof(path), err) < 0)
		return -1;
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make the inspector's control socket");

	AUTO_CLOSE int theirs = pair[1];
	const int size = SEND_BUFFER_SIZE;
	inspector->control_fd = pair[0];
	if (setsockopt(pair[0], SOL_SOCKET, SO_SNDBUFFORCE, &size, sizeof(size)) < 0)
		setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof(size));
	snprintf(id, sizeof(id), "%u", inspector->ids.first);
	inspector->pidfd = process_spawn((const char *[]){ path, id, NULL },
					 (int[]){ theirs, trust_fd }, 2, err);
	if (inspector->pidfd < 0 ||
	    wakeup_when_ready(&inspector->exiting, inspector->pidfd, EV_READ, err) < 0)
		return -1;
	return wakeup_when_ready(&inspector->hearing, inspector->control_fd, EV_READ, err);
}

static struct inspector *create(struct manager *manager, const char *tenant, struct error *err)
{
	struct inspector *inspector = malloc(sizeof(*inspector));

	if (!inspector) {
		error_sys(err, "cannot start the inspector");
		return NULL;
	}
	*inspector = (struct inspector){ .manager = manager,
					 .pidfd = -1,
					 .control_fd = -1,
					 .sent = json_object(),
					 .uses = json_object() };
	text_copy(inspector->tenant, sizeof(inspector->tenant), tenant);
	LIST_INSERT_HEAD(&manager->inspectors, inspector, entry);
	wakeup_init(&inspector->hearing, manager->base, hear, inspector);
	wakeup_init(&inspector->exiting, manager->base, on_exited, inspector);
	wakeup_init(&inspector->sweeping, manager->base, sweep, inspector);
	wakeup_after(&inspector->sweeping, SWEEP_MS);
	inspector->ids.fd = id_range_claim(&manager->id_pool, &inspector->ids.first, err);
	if (inspector->ids.fd < 0 || !json_built(inspector->sent, err) ||
	    !json_built(inspector->uses, err))
		discard(take_ptr(&inspector));
	return inspector;
}

struct inspector *inspector_process_find(struct manager *manager, const char *tenant)
{
	struct inspector *inspector;

	LIST_FOREACH(inspector, &manager->inspectors, entry)
		if (strcmp(inspector->tenant, tenant) == 0)
			break;
	return inspector;
}

struct inspector *inspector_process_ensure(struct manager *manager, const char *tenant,
					   struct error *err)
{
	struct inspector *inspector =
		inspector_process_find(manager, tenant) ?: create(manager, tenant, err);

	if (!inspector || inspector->control_fd >= 0)
		return inspector;
	if (inspector->pidfd >= 0)
		on_exited(inspector);
	if (inspector->early_deaths >= PATIENCE &&
	    clock_monotonic_ms() - inspector->started_ms < LASTED_MS)
		error_set(err, ERROR_UNAVAILABLE,
			  "the inspector keeps failing; see the manager's log");
	else if (spawn(inspector, err) == 0)
		return inspector;
	inspector_process_kill(inspector);
	return NULL;
}

int inspector_process_send(struct inspector *inspector, struct message *message, struct error *err)
{
	message->version = INSPECTOR_PROTOCOL_VERSION;
	if (message_send(inspector->control_fd, message, MSG_DONTWAIT) == 0)
		return 0;
	return errno == EAGAIN ? error_set(err, ERROR_LIMIT, "this tenant's inspector is too busy")
			       : error_sys(err, "cannot reach the inspector");
}
