/* A command's life, from the request to the result. */
#include "runtime/manager/exec_state.h"

#include <event2/buffer.h>
#include <sys/socket.h>

#include "netns/network.h"
#include "runtime/base/clock.h"
#include "runtime/base/message.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec_attachments.h"
#include "runtime/manager/exec_background.h"
#include "runtime/manager/exec_inbox.h"
#include "runtime/manager/exec_outbox.h"
#include "runtime/manager/exec_outcome.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_end.h"

/* How long a monitor gets to report, once it has been told to kill its command. */
#define KILL_GRACE_MS 5000

static void on_deadline(void *context)
{
	struct exec *exec = context;

	if (!exec->kill_asked) {
		exec->evidence.past_deadline = true;
		exec_kill(exec);
	} else if (exec_attachments_hold(exec)) {
		wakeup_after(&exec->deadline, KILL_GRACE_MS);
	} else {
		exec_inbox_drain(exec);
	}
}

struct exec *exec_new(struct session *session, bool background, struct error *err)
{
	struct exec *exec = malloc(sizeof(*exec));

	if (!exec) {
		error_sys(err, "cannot hold another command");
		return NULL;
	}
	*exec = (struct exec){ .session = session, .background = background, .fd = -1 };
	TAILQ_INSERT_TAIL(&session->execs, exec, entry);
	session_use_begin(session);
	session->running_execs++;
	session->background_execs += background;
	wakeup_init(&exec->deadline, session->manager->base, on_deadline, exec);
	exec_inbox_init(exec);
	exec_outcome_begin(exec);
	if (exec_outbox_init(exec, err) == 0)
		return exec;
	exec_free(exec);
	return NULL;
}

static void disconnect(struct exec *exec)
{
	wakeup_stop(&exec->reading);
	wakeup_stop(&exec->resting);
	wakeup_stop(&exec->writing);
	wakeup_stop(&exec->deadline);
	close_fd(&exec->fd);
	if (exec->outbox.input)
		evbuffer_free(take_ptr(&exec->outbox.input));
}

static void stop_counting(struct exec *exec)
{
	if (exec->phase == PHASE_DONE)
		return;
	exec->phase = PHASE_DONE;
	session_use_end(exec->session);
	exec->session->running_execs--;
	exec->session->background_execs -= exec->background;
}

void exec_free(struct exec *exec)
{
	exec_attachments_finish(exec);
	disconnect(exec);
	stop_counting(exec);
	TAILQ_REMOVE(&exec->session->execs, exec, entry);
	if (exec->recent)
		evbuffer_free(exec->recent);
	exec_outcome_release(exec);
	free(exec);
}

void exec_release_all(struct session *session)
{
	while (!TAILQ_EMPTY(&session->execs))
		exec_free(TAILQ_FIRST(&session->execs));
}

void exec_connect(struct exec *exec, int fd)
{
	exec->fd = fd;
	if (exec->timeout_ms)
		wakeup_after(&exec->deadline,
			     exec->started_at + exec->timeout_ms - clock_wall_ms());
	exec_inbox_update(exec);
	exec_outbox_send(exec);
}

void exec_kill(struct exec *exec)
{
	if (exec->fd < 0 || exec->kill_asked)
		return;
	exec->kill_asked = true;
	wakeup_stop(&exec->writing);
	shutdown(exec->fd, SHUT_WR);
	wakeup_after(&exec->deadline, KILL_GRACE_MS);
}

static void finish(void *context)
{
	struct exec *exec = context;
	struct session *session = exec->session;
	bool ends_session = exec->ends_session;

	if (exec->background)
		exec_background_settle(exec);
	else
		exec_outcome_settle(exec);
	stop_counting(exec);
	if (exec->background) {
		exec_attachments_finish(exec);
		exec_background_finish(exec);
	} else {
		exec_free(exec);
	}
	if (ends_session)
		session_end(session, NULL, END_COMMAND_FINISHED);
	session_resume_ending(session);
}

void exec_conclude(struct exec *exec)
{
	struct manager *manager = exec->session->manager;

	if (exec->phase >= PHASE_CONCLUDING)
		return;
	exec->phase = PHASE_CONCLUDING;
	disconnect(exec);

	/* A refusal that made the command fail belongs in its result. */
	if (network_flush(manager->network, finish, exec) < 0) {
		wakeup_init(&exec->deadline, manager->base, finish, exec);
		wakeup_soon(&exec->deadline);
	}
}

void exec_conclude_all(struct session *session)
{
	struct exec *exec;

	TAILQ_FOREACH(exec, &session->execs, entry)
		exec_inbox_drain(exec);
}

static int check_room(const struct session *session, bool background, struct error *err)
{
	bool all_taken = session->running_execs >= INIT_MAX_EXECS;

	if (!all_taken && !(background && session->background_execs >= EXEC_MAX_BACKGROUND))
		return 0;
	error_set(err, ERROR_LIMIT, "session %s is already running %d %scommands", session->id,
		  all_taken ? INIT_MAX_EXECS : EXEC_MAX_BACKGROUND, all_taken ? "" : "background ");
	return error_remedy(err, "wait for one to end, or start several from one shell");
}

static int queue_input(struct exec *exec, const struct exec_request *request, struct error *err)
{
	/* The monitor takes this much at once. More would stay here, after the request has ended.
	 */
	if (request->background && json_string_length(request->input) > EXEC_INPUT_WINDOW) {
		error_set(err, ERROR_TOO_LARGE, "stdin: a background command takes at most %d KiB",
			  EXEC_INPUT_WINDOW / 1024);
		return error_remedy(err,
				    "write the input to a file first, or attach and stream it");
	}
	if (request->input && exec_write(exec, json_string_value(request->input),
					 json_string_length(request->input), err) < 0)
		return -1;

	/* Whoever attaches to a terminal will want to type. */
	if (!request->open_input && !(request->background && request->terminal_size))
		exec_end_input(exec);
	return 0;
}

/* What cannot be recorded is not run. */
static int record(struct exec *exec, const struct caller *caller,
		  const struct exec_request *request, struct error *err)
{
	if (exec->builtin) {
		json_t *details = json_copy(request->builtin_details);

		json_object_set_new(details, "operation", json_string(exec->id));
		return events_record(exec->session, caller, request->builtin_event, details, err);
	}

	AUTO_JSON json_t *argv = exec_request_summary(request);
	AUTO_JSON json_t *details =
		json_built(json_pack("{ss sO ss? sn sb}", "exec", exec->id, "argv", argv, "user",
				     request->user, "cwd", "background", exec->background),
			   err);
	if (!details || (request->cwd && events_set_path(details, "cwd", request->cwd, err) < 0) ||
	    events_record(exec->session, caller, "exec.started", take_ptr(&details), err) < 0)
		return -1;
	return exec->background ? exec_background_store(exec, argv, err) : 0;
}

static int launch(struct exec *exec, const struct caller *caller,
		  const struct exec_request *request, struct error *err)
{
	AUTO_CLOSE int spec_fd = exec_request_write(request, err);
	struct error unsent;
	int pair[2];

	exec->started_at = clock_wall_ms();
	exec->timeout_ms = session_budget_timeout(exec->session, request->timeout_ms);
	exec->ends_session = request->ends_session;
	exec->terminal = request->terminal_size;
	exec->builtin = request->builtin_event;
	if (spec_fd < 0 || identifier_make(exec->id, err) < 0 ||
	    queue_input(exec, request, err) < 0)
		return -1;
	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make the command's socket");

	AUTO_CLOSE int ours = pair[0], theirs = pair[1];
	if (record(exec, caller, request, err) < 0)
		return -1;
	if (init_link_exec(exec->session, exec->id, theirs, spec_fd, exec->background ? ours : -1,
			   &unsent) == 0) {
		exec_connect(exec, take_fd(&ours));
	} else {
		exec_outcome_note_failure(exec, EXEC_STATUS_OUR_FAILURE, &unsent);
		exec_conclude(exec);
	}
	return 0;
}

int exec_start(struct session *session, const struct caller *caller,
	       const struct exec_request *request, struct exec_attachment *attachment,
	       struct error *err)
{
	if (session_check_running(session, err) < 0 ||
	    check_room(session, request->background, err) < 0 ||
	    (!request->paid &&
	     session_budget_spend_call(session, caller, !request->builtin_event, err) < 0))
		return -1;

	struct exec *exec = exec_new(session, request->background, err);
	if (!exec)
		return -1;
	if (launch(exec, caller, request, err) < 0) {
		exec_free(exec);
		return -1;
	}
	exec_attachments_add(exec, attachment);
	metrics_count(session->manager, METRIC_EXECS, "");
	return 0;
}

struct exec *exec_find(struct session *session, const char *id)
{
	struct exec *exec;

	TAILQ_FOREACH(exec, &session->execs, entry)
		if (strcmp(exec->id, id) == 0)
			return exec;
	return NULL;
}

const char *exec_id(const struct exec *exec)
{
	return exec->id;
}

bool exec_is_background(const struct exec *exec)
{
	return exec->background;
}

static void record_signal(const struct exec *exec, const struct caller *caller, uint64_t number)
{
	events_note(exec->session, caller, "exec.signalled",
		    json_pack("{ss sI}", "exec", exec->id, "signal", (json_int_t)number));
}

/* No quota paces a stream's frames. Past this many, a signal that it has sent before is counted. */
#define SIGNALS_STORED 16

int exec_signal(struct exec_attachment *attachment, const struct caller *caller, uint64_t number,
		struct error *err)
{
	struct exec *exec = attachment->exec;

	if (exec_outbox_signal(exec, number, err) < 0)
		return -1;
	if (exec->phase > PHASE_RUNNING)
		return 0;

	uint64_t bit = (uint64_t)1 << (number - 1);
	if (++attachment->signal_count <= SIGNALS_STORED || !(attachment->signals_sent & bit) ||
	    event_budget_omit(&exec->session->event_budget, "exec.signalled") < 0)
		record_signal(exec, caller, number);
	attachment->signals_sent |= bit;
	return 0;
}

int exec_send_signal(struct session *session, const struct caller *caller, const char *id,
		     uint64_t number, struct error *err)
{
	struct exec *exec = exec_find(session, id);

	if (!exec || exec->phase > PHASE_RUNNING) {
		AUTO_JSON json_t *record =
			exec_background_show(session->manager, session->id, id, err);

		return record ? error_set(err, ERROR_CONFLICT, "command %s has exited", id) : -1;
	}
	if (exec_outbox_signal(exec, number, err) < 0)
		return -1;
	record_signal(exec, caller, number);
	return 0;
}
