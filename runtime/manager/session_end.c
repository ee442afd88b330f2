/*
 * A session ends in steps, each of which may have to wait: its init dies, and the kernel kills the
 * rest; its commands report; the gateway reports; its cgroups empty. Only then are its ids freed
 * and its record closed, so after a crash the next manager repeats the steps.
 */
#include "runtime/manager/session_end.h"

#include <poll.h>
#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/process.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec_state.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_abridge.h"
#include "runtime/manager/session_network.h"
#include "runtime/manager/session_record.h"
#include "runtime/manager/session_usage.h"
#include "runtime/manager/volume.h"

#define FIRST_RETRY_MS 5
#define LONGEST_RETRY_MS 1000

static void retry_later(struct session *session)
{
	session->retry_ms = MIN(MAX(2 * session->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
	wakeup_after(&session->ending, session->retry_ms);
}

static void release(struct session *session)
{
	wakeup_stop(&session->starting);
	wakeup_stop(&session->exiting);
	wakeup_stop(&session->hearing_init);
	wakeup_stop(&session->ending);
	wakeup_stop(&session->lifetime.due);
	wakeup_stop(&session->spending.cpu_check);
	session_network_detach(session);
	exec_release_all(session);
	event_budget_close(&session->event_budget);
	close_fd(&session->pidfd);
	close_fd(&session->report_fd);
	close_fd(&session->control_fd);
	if (session->keeps_ids)
		id_range_let_go(session->manager->session_ids_fd, session->first_id);
	session->keeps_ids = false;
}

void session_let_go(struct session *session)
{
	session->state = SESSION_ENDING;
	release(session);
	session_retire(session);
}

static int write_end(void *context, struct error *err)
{
	struct session *session = context;
	const struct caller *ender = session->ender.actor[0] ? &session->ender : NULL;

	if (session->has_run &&
	    events_record(session, ender, "session.ended",
			  json_pack("{ss}", "reason", session->end_reason), err) < 0)
		return -1;
	return session_record_ended(session, err);
}

static int record_end(struct session *session, struct error *err)
{
	if (init_link_remove_socket(session, err) < 0 || volume_release(session, err) < 0 ||
	    session_record_together(session, write_end, session, err) < 0)
		return -1;
	if (session_abridge(session, err) < 0)
		log_line("session %s: %s", session->id, err->message);
	return 0;
}

static void forget_unrecorded(struct session *session)
{
	wakeup_stop(&session->ending);
	TAILQ_REMOVE(&session->manager->unrecorded, session, entry);
	session->unrecorded = false;
	session_free_if_unused(session);
}

static void record_late(void *context)
{
	struct error ignored;

	if (record_end(context, &ignored) < 0)
		retry_later(context);
	else
		forget_unrecorded(context);
}

void session_let_go_unrecorded(struct manager *manager)
{
	while (!TAILQ_EMPTY(&manager->unrecorded))
		forget_unrecorded(TAILQ_FIRST(&manager->unrecorded));
}

/* A full disk must not keep a session alive, so its record may have to follow later. */
static void finish(struct session *session)
{
	struct error err;

	release(session);
	session->ended_at = clock_wall_ms();
	if (session->has_run)
		metrics_count(session->manager, METRIC_SESSIONS_ENDED, session->end_reason);
	else
		metrics_count(session->manager, METRIC_SESSIONS_FAILED, "");
	if (record_end(session, &err) < 0) {
		log_line("session %s: %s", session->id, err.message);
		session->unrecorded = true;
		wakeup_init(&session->ending, session->manager->base, record_late, session);
		retry_later(session);
	}
	session_retire(session);
}

static void on_flushed(void *context)
{
	struct session *session = context;

	session->flushed = true;
	wakeup_soon(&session->ending);
}

/* Returns whether init is gone. */
static bool await_process(struct session *session)
{
	struct error ignored;

	if (session->pidfd < 0)
		return true;
	if (poll(&(struct pollfd){ .fd = session->pidfd, .events = POLLIN }, 1, 0) <= 0) {
		if (session_watch_process(session, &ignored) < 0)
			retry_later(session);
		return false;
	}
	wakeup_stop(&session->exiting);
	process_reap(session->pidfd);
	close_fd(&session->pidfd);
	return true;
}

/* Returns whether the gateway has reported all that the session did. */
static bool await_gateway(struct session *session)
{
	if (!session->flush_asked) {
		session->flush_asked = true;
		session->flushed = !session->link || network_flush(session->manager->network,
								   on_flushed, session) < 0;
	}
	return session->flushed;
}

static void advance(void *context)
{
	struct session *session = context;

	if (!await_process(session))
		return;
	exec_conclude_all(session);
	if (session->running_execs > 0 || !await_gateway(session))
		return;
	if (cgroup_remove(&session->cgroup))
		finish(session);
	else
		retry_later(session);
}

void session_resume_ending(struct session *session)
{
	if (session->state == SESSION_ENDING)
		wakeup_soon(&session->ending);
}

void session_end(struct session *session, const struct caller *caller, const char *reason)
{
	struct error ignored;

	if (session->state >= SESSION_ENDING)
		return;
	session->end_reason = reason;
	if (caller)
		session->ender = *caller;
	wakeup_stop(&session->starting);
	wakeup_stop(&session->hearing_init);
	wakeup_stop(&session->lifetime.due);
	if (session->state == SESSION_RUNNING)
		session->last_usage = session_usage(session);
	if (session->pidfd >= 0)
		process_kill(session->pidfd);

	/* Under the v1 freezer a killed process dies only once it is thawed. */
	if (session->paused && cgroup_freeze(&session->cgroup, false, &ignored) == 0)
		session->paused = false;
	wakeup_init(&session->ending, session->manager->base, advance, session);
	wakeup_soon(&session->ending);
	session_enter_phase(session, SESSION_ENDING);
}

void session_fail(struct session *session, const struct error *why)
{
	if (session->state >= SESSION_ENDING)
		return;
	session->failure = malloc(sizeof(*why));
	if (session->failure)
		*session->failure = *why;
	if (session->has_run || why->code == ERROR_INTERNAL)
		log_line("session %s: %s", session->id, why->message);
	session_end(session, NULL, END_FAILED);
}

static void on_process_exit(void *context)
{
	struct session *session = context;

	wakeup_stop(&session->exiting);
	if (session->state == SESSION_RUNNING) {
		int64_t oom_kills = cgroup_read(&session->cgroup, CGROUP_OOM_KILLS);

		session_end(session, NULL,
			    oom_kills > MAX(session->oom_kills_seen, 0) ? END_OUT_OF_MEMORY
									: END_INIT_DIED);
	}
	session_resume_ending(session);
}

int session_watch_process(struct session *session, struct error *err)
{
	if (wakeup_is_armed(&session->exiting))
		return 0;
	wakeup_init(&session->exiting, session->manager->base, on_process_exit, session);
	return wakeup_when_ready(&session->exiting, session->pidfd, EV_READ, err);
}
