#include "runtime/manager/session_state.h"

#include <search.h>

#include "runtime/init/command_spec.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_record.h"

static void note_omissions(void *session, json_t *details)
{
	events_note(session, NULL, "events.omitted", details);
}

struct session *session_new(struct manager *manager, struct error *err)
{
	struct session *session = malloc(sizeof(*session));

	if (!session) {
		error_sys(err, "cannot hold another session");
		return NULL;
	}
	*session = (struct session){
		.manager = manager, .pidfd = -1, .report_fd = -1, .control_fd = -1
	};
	event_budget_init(&session->event_budget, manager, note_omissions, session);
	TAILQ_INIT(&session->execs);
	TAILQ_INSERT_TAIL(&manager->sessions, session, entry);
	return session;
}

static int by_id(const void *one, const void *other)
{
	return strcmp(one, other);
}

int session_index(struct session *session, struct error *err)
{
	if (!tsearch(session->id, &session->manager->sessions_by_id, by_id))
		return error_sys(err, "cannot hold another session");
	return 0;
}

int session_keep_ids(struct session *session, struct error *err)
{
	session->keeps_ids =
		id_range_keep(session->manager->session_ids_fd, session->first_id, err) == 0;
	return session->keeps_ids ? 0 : -1;
}

void session_free_if_unused(struct session *session)
{
	if (session->state != SESSION_ENDED || session->unrecorded ||
	    !LIST_EMPTY(&session->watches))
		return;
	environment_free(session->environment);
	image_choice_clear(&session->image);
	json_decref(session->warnings);
	json_decref(session->last_usage);
	cgroup_free(&session->cgroup);
	free(session->unstored_settings);
	free(session->failure);
	free(session);
}

void session_enter_phase(struct session *session, enum session_phase phase)
{
	struct session_watch *watch;

	session->state = phase;
	LIST_FOREACH(watch, &session->watches, entry)
		wakeup_soon(&watch->wakeup);
}

void session_announce_event(struct session *session)
{
	struct session_watch *watch;

	LIST_FOREACH(watch, &session->watches, entry)
		if (watch->follows_events)
			wakeup_soon(&watch->wakeup);
}

void session_retire(struct session *session)
{
	TAILQ_REMOVE(&session->manager->sessions, session, entry);
	tdelete(session->id, &session->manager->sessions_by_id, by_id);
	if (session->unrecorded)
		TAILQ_INSERT_TAIL(&session->manager->unrecorded, session, entry);
	session_enter_phase(session, SESSION_ENDED);
	session_free_if_unused(session);
}

void session_watch(struct session_watch *watch, struct session *session,
		   void (*changed)(void *context), void *context)
{
	watch->session = session;
	LIST_INSERT_HEAD(&session->watches, watch, entry);
	wakeup_init(&watch->wakeup, session->manager->base, changed, context);
	wakeup_soon(&watch->wakeup);
}

void session_unwatch(struct session_watch *watch)
{
	if (!watch->session)
		return;
	wakeup_stop(&watch->wakeup);
	LIST_REMOVE(watch, entry);
	session_free_if_unused(take_ptr(&watch->session));
}

static int has_ended(const char *id, const char *reason, struct error *err)
{
	error_set(err, ERROR_SESSION_ENDED, "session %s has ended (%s)", id, reason);
	return error_remedy(err, "create another; `sessionctl events %s` still shows this one", id);
}

struct session *session_by_id(struct manager *manager, const char *id)
{
	char **found = tfind(id, &manager->sessions_by_id, by_id);

	return found ? (struct session *)(*found - offsetof(struct session, id)) : NULL;
}

struct session *session_find(struct manager *manager, const struct caller *caller,
			     const char *reference, struct error *err)
{
	AUTO_JSON json_t *found = session_record_find(manager, caller, reference, err);
	const char *id = json_text(found, "id", "");
	struct session *session = found ? session_by_id(manager, id) : NULL;

	if (found && !session)
		has_ended(id, json_text(found, "end_reason", "no reason recorded"), err);
	if (!session || !session->is_build || caller_is_operator(caller))
		return session;

	/* Its hosts and its result may be a locked environment's, which the tenant must not touch.
	 */
	error_set(err, ERROR_FORBIDDEN, "session %s is building an image", id);
	error_remedy(err, "it ends with the request that started it");
	return NULL;
}

int session_check_alive(const struct session *session, struct error *err)
{
	if (session->state == SESSION_RUNNING)
		return 0;
	if (session->state == SESSION_STARTING)
		return error_set(err, ERROR_CONFLICT, "session %s is still starting", session->id);
	if (session->failure) {
		*err = *session->failure;
		return -1;
	}
	if (!session->has_run)
		return error_set(err, ERROR_UNAVAILABLE, "the session was ended as it started (%s)",
				 session->end_reason);
	return has_ended(session->id, session->end_reason, err);
}

int session_check_running(const struct session *session, struct error *err)
{
	if (session_check_alive(session, err) < 0)
		return -1;
	if (!session->paused)
		return 0;
	error_set(err, ERROR_CONFLICT, "session %s is paused", session->id);
	return error_remedy(err, "run `sessionctl resume %s`", session->id);
}

const char *session_id(const struct session *session)
{
	return session->id;
}

enum session_phase session_phase(const struct session *session)
{
	return session->state;
}

json_t *session_warnings(const struct session *session)
{
	return session->warnings;
}

const char *session_default_directory(const struct session *session)
{
	const char *folder = json_text(session->image.config, "working_dir", "");

	if (session->environment->host_view.on)
		return session->environment->host_view.cwd;
	return *folder ? folder : COMMAND_DEFAULT_DIRECTORY;
}

int session_default_command(const struct session *session, json_t *argv, struct error *err)
{
	const json_t *config = session->image.config;

	if (json_array_extend(argv, json_object_get(config, "entrypoint")) == 0 &&
	    json_array_extend(argv, json_object_get(config, "cmd")) == 0 &&
	    json_array_size(argv) > 0)
		return 0;
	error_set(err, ERROR_INVALID,
		  "there is no command, and the image has no Entrypoint or Cmd");
	return error_remedy(err, "name the program to run");
}
