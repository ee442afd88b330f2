/*
 * A session ends in steps, each of which may have to wait: its init dies, and the kernel kills the
 * rest; its commands report; the gateway reports; its cgroups empty. Only then are its ids freed
 * and its record closed, so after a crash the next manager repeats the steps.
 */
#include "runtime/manager/session_end.h"

#include <poll.h>

#include "runtime/base/log.h"
#include "runtime/base/process.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec_state.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_network.h"
#include "runtime/manager/session_record.h"

#define RETRY_MS 20

static void release(struct session *session)
{
	wakeup_stop(&session->starting);
	wakeup_stop(&session->exiting);
	wakeup_stop(&session->hearing_init);
	wakeup_stop(&session->ending);
	session_network_detach(session);
	exec_release_all(session);
	close_fd(&session->pidfd);
	close_fd(&session->report_fd);
	close_fd(&session->control_fd);
	close_fd(&session->ids.fd);
}

void session_let_go(struct session *session)
{
	release(session);
	session_retire(session);
}

static void finish(struct session *session)
{
	const struct caller *ender = session->ender.actor[0] ? &session->ender : NULL;
	struct error err;

	init_link_remove_socket(session);
	release(session);
	if (session->has_run)
		events_note(session, ender, "session.ended",
			    json_pack("{ss}", "reason", session->end_reason));
	if (session_record_ended(session, &err) < 0)
		log_error(&err);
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
			wakeup_after(&session->ending, RETRY_MS);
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
		wakeup_after(&session->ending, RETRY_MS);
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
	if (session->pidfd >= 0)
		process_kill(session->pidfd);

	/* Under the v1 freezer a killed process dies only once it is thawed. */
	if (session->frozen && cgroup_freeze(&session->cgroup, false, &ignored) == 0)
		session->frozen = false;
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
	if (session->state == SESSION_RUNNING)
		session_end(session, NULL,
			    cgroup_read(&session->cgroup, CGROUP_OOM_KILLS) > 0 ? END_OUT_OF_MEMORY
										: END_INIT_DIED);
	session_resume_ending(session);
}

int session_watch_process(struct session *session, struct error *err)
{
	if (wakeup_is_armed(&session->exiting))
		return 0;
	wakeup_init(&session->exiting, session->manager->base, on_process_exit, session);
	return wakeup_when_ready(&session->exiting, session->pidfd, EV_READ, err);
}
