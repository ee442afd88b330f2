/*
 * The sandbox sets itself up in its own process. The manager hears from it three times: it sends
 * its network namespace, which the manager fills meanwhile; it becomes session-init; and init says
 * that it is ready.
 */
#include "runtime/manager/session_start.h"

#include <sys/resource.h>

#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/manager/authority.h"
#include "runtime/manager/events.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_network.h"
#include "runtime/manager/session_record.h"
#include "runtime/manager/volume.h"
#include "runtime/sandbox/sandbox.h"

/* A host mount can be slow to search, or sit on a filesystem that never answers. */
#define START_TIMEOUT_S 120

#define ENTRIES_IN_EVENT 20

static json_t *first_allow_entries(const struct allowlist *list)
{
	json_t *entries = json_array();
	char text[HOST_PATTERN_TEXT_SIZE];

	for (size_t i = 0; i < allowlist_count(list, LIST_ALLOW) && i < ENTRIES_IN_EVENT; i++) {
		host_pattern_format(text, allowlist_entry(list, LIST_ALLOW, i));
		json_array_append_new(entries, json_string(text));
	}
	return entries;
}

/*
 * A monitor must get to kill hundreds of busy processes. Priority counts only within the session's
 * cgroup, and commands drop it. A manager that may not raise it still has correct, slower timeouts.
 */
static void favour_init(const struct session *session)
{
	if (session->cgroup.paths[CGROUP_CPU])
		setpriority(PRIO_PROCESS, session->pid, PRIO_MIN);
}

static int write_start(void *context, struct error *err)
{
	struct session *session = context;
	const struct environment *environment = session->environment;

	if (session_record_running(session, err) < 0)
		return -1;
	return events_record(session, &session->creator, "session.created",
			     json_pack("{ss ss so}", "image", environment->image ?: "",
				       "image_digest", session->image.digest, "allow",
				       first_allow_entries(environment->network)),
			     err);
}

static int become_running(struct session *session, struct error *err)
{
	if (session_record_together(session, write_start, session, err) < 0)
		return -1;
	session->has_run = true;

	/* If init has just died, the watch says so, as it would a moment later. */
	if (!session->transient && init_link_tell(session, INIT_KEEP, NULL, err) < 0 &&
	    err->code != ERROR_SESSION_ENDED)
		return -1;
	if (session_watch_process(session, err) < 0)
		return -1;
	favour_init(session);
	wakeup_stop(&session->starting);
	wakeup_stop(&session->hearing_init);
	session_enter_phase(session, SESSION_RUNNING);
	session_lifetime_start(session);
	session_budget_start(session, NULL);
	metrics_count(session->manager, METRIC_SESSIONS_CREATED, "");
	metrics_time_create(session->manager, clock_monotonic_us() - session->accepted_us);
	return 0;
}

static int explain_early_death(const struct session *session, struct error *err)
{
	char limit[UNITS_TEXT_SIZE];

	if (cgroup_read(&session->cgroup, CGROUP_OOM_KILLS) <= 0)
		return error_set(err, ERROR_INTERNAL, "the session's first process died early");
	error_set(err, ERROR_LIMIT, "%s of memory is too little to start this session",
		  units_format_size(limit, session->environment->limits.memory.value));
	return error_remedy(err, "raise the memory limit");
}

static void hear_init(void *context)
{
	struct session *session = context;
	struct init_news news;
	struct error err;
	int heard = init_link_hear(session, &news);

	close_fd(&news.fd);
	if (heard == 0)
		return;
	if (heard < 0 || news.type != INIT_READY || !session->link)
		explain_early_death(session, &err);
	else if (become_running(session, &err) == 0)
		return;
	session_fail(session, &err);
}

static int follow_setup(struct session *session, struct error *err)
{
	AUTO_CLOSE int netns_fd = -1;
	int report = sandbox_read_report(session->report_fd, &netns_fd, err);

	if (report != 0)
		return report < 0 ? -1 : session_network_attach(session, netns_fd, 0, err);
	wakeup_stop(&session->hearing_init);
	close_fd(&session->report_fd);
	wakeup_init(&session->hearing_init, session->manager->base, hear_init, session);
	return wakeup_when_ready(&session->hearing_init, session->control_fd, EV_READ, err);
}

static void hear_setup(void *context)
{
	struct error err;

	if (follow_setup(context, &err) < 0)
		session_fail(context, &err);
}

static void give_up(void *context)
{
	struct error err;

	error_set(&err, ERROR_UNAVAILABLE, "the session was not ready after %d s", START_TIMEOUT_S);
	error_remedy(&err, "check that the sources of its mounts answer");
	session_fail(context, &err);
}

static int open_image(const struct session *session, struct error *err)
{
	if (session->image.tree[0])
		return image_store_open_tree(session->manager->images, session->image.tree, err);
	return state_directory_folder(session->manager->state, "empty", err);
}

static int open_image_scratch(const struct session *session, int *fd, struct error *err)
{
	if (!session->image.scratch[0])
		return 0;
	*fd = image_store_open_tree(session->manager->images, session->image.scratch, err);
	return *fd < 0 ? -1 : 0;
}

static int launch(struct session *session, int ids_fd, struct error *err)
{
	struct manager *manager = session->manager;
	CLEANUP(init_link_close_handover) struct init_handover handover = INIT_HANDOVER_EMPTY;
	AUTO_CLOSE int image_fd = open_image(session, err);
	AUTO_CLOSE int scratch_fd = -1;
	CLEANUP(authority_clear) struct trust_files trust = { 0 };
	struct sandbox_process process;
	struct volume_sources volumes;

	if (image_fd < 0 || open_image_scratch(session, &scratch_fd, err) < 0 ||
	    init_link_prepare(session, &handover, err) < 0 ||
	    volume_acquire(session, &volumes, err) < 0 ||
	    authority_prepare(session, &trust, err) < 0)
		return -1;

	struct sandbox_options options = {
		.environment = session->environment,
		.cgroup = &session->cgroup,
		.image_fd = image_fd,
		.image_scratch_fd = scratch_fd,
		.working_dir = json_text(session->image.config, "working_dir", NULL),
		.volumes = &volumes,
		.trust = &trust,
		.first_id = session->first_id,
		.hostname = session->id,
		.resolver = NETWORK_GATEWAY_ADDRESS,
		.state_path = manager->state->path,
		.fds = { handover.control_fd, handover.listener_fd, handover.variables_fd, ids_fd },
		.fd_count = 4,
	};
	if (sandbox_start(manager->sandbox_kit, &options, &process, err) < 0)
		return -1;
	session->pid = process.pid;
	session->pidfd = process.pidfd;
	session->report_fd = process.report_fd;
	return 0;
}

int session_start(struct session *session, struct error *err)
{
	struct manager *manager = session->manager;
	AUTO_CLOSE int ids_fd = id_range_claim(&manager->id_pool, &session->first_id, err);

	if (ids_fd < 0 || session_keep_ids(session, err) < 0 ||
	    cgroup_name_child(&session->cgroup, &manager->cgroups.top, session->id, err) < 0 ||
	    session_record_starting(session, err) < 0 ||
	    cgroup_create(&session->cgroup, &session->environment->limits, err) < 0 ||
	    launch(session, ids_fd, err) < 0 || session_record_prepare(session, err) < 0)
		return -1;
	wakeup_init(&session->starting, manager->base, give_up, session);
	wakeup_after(&session->starting, (int64_t)START_TIMEOUT_S * 1000);
	wakeup_init(&session->hearing_init, manager->base, hear_setup, session);
	return wakeup_when_ready(&session->hearing_init, session->report_fd, EV_READ, err);
}
