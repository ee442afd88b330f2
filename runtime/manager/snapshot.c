/*
 * The session freezes; the reader's layer is passed to an import; and once the reader has exited
 * well, the session thaws and the import is told that its input is whole. The freeze is not in the
 * session's record, so after a crash the next manager thaws it.
 */
#include "runtime/manager/snapshot.h"

#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_feed.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/snapshot_reader.h"

#define LONGEST_MINUTES 15

/* A process that waits for a dead mount may never freeze, and its files are still worth saving. */
#define FREEZE_POLL_MS 5
#define FREEZE_POLLS 2000

struct snapshot {
	struct session *session;
	struct session_watch watch;
	struct caller caller;
	struct snapshot_options options;
	char *name, *source;
	struct image_choice base;

	bool must_thaw, was_frozen;
	int freeze_polls;
	struct snapshot_reader reader;
	struct image_upload *upload; /* NULL once it is over */
	struct wakeup step, deadline;

	struct image_feed feed;
};

static void thaw(struct snapshot *snapshot)
{
	struct error err;

	if (snapshot->must_thaw && cgroup_freeze(&snapshot->session->cgroup, false, &err) < 0 &&
	    snapshot->session->state == SESSION_RUNNING)
		log_error(&err);
	snapshot->must_thaw = false;
}

void snapshot_cancel(struct snapshot *snapshot)
{
	wakeup_stop(&snapshot->step);
	wakeup_stop(&snapshot->deadline);
	image_feed_stop(&snapshot->feed);
	snapshot_reader_stop(&snapshot->reader);
	if (snapshot->upload)
		image_upload_cancel(snapshot->upload);
	thaw(snapshot);
	snapshot->session->in_snapshot = false;
	session_use_end(snapshot->session);
	session_unwatch(&snapshot->watch);
	image_choice_clear(&snapshot->base);
	free(snapshot->name);
	free(snapshot->source);
	free(snapshot);
}

static void finish(struct snapshot *snapshot, json_t *image, const struct error *err)
{
	struct snapshot_options options = snapshot->options;

	snapshot_cancel(snapshot);
	options.on_done(options.context, image, err);
}

static void on_stored(void *context, json_t *image, const struct error *err)
{
	struct snapshot *snapshot = context;

	snapshot->upload = NULL;
	if (image && snapshot->session->state != SESSION_ENDED)
		events_note(snapshot->session, &snapshot->caller, "session.snapshot",
			    json_pack("{ss ss? sb}", "digest", json_text(image, "digest", ""),
				      "name", snapshot->name, "frozen", snapshot->was_frozen));
	finish(snapshot, image, err);
}

static void on_reader_exit(void *context)
{
	struct snapshot *snapshot = context;
	struct error err;

	wakeup_stop(&snapshot->step);
	if (snapshot_reader_conclude(&snapshot->reader, &err) < 0) {
		finish(snapshot, NULL, &err);
		return;
	}
	thaw(snapshot);
	image_upload_finish(snapshot->upload);
}

static void on_layer_end(void *context, const struct error *failure)
{
	struct snapshot *snapshot = context;
	struct error err;

	wakeup_init(&snapshot->step, snapshot->session->manager->base, on_reader_exit, snapshot);
	if (failure ||
	    wakeup_when_ready(&snapshot->step, snapshot->reader.pidfd, EV_READ, &err) < 0)
		finish(snapshot, NULL, failure ?: &err);
}

static void on_writable(void *context)
{
	struct snapshot *snapshot = context;

	image_feed_resume(&snapshot->feed);
}

static void read_when_frozen(void *context)
{
	struct snapshot *snapshot = context;
	const struct session *session = snapshot->session;
	struct error err;

	snapshot->was_frozen = cgroup_is_frozen(&session->cgroup);
	if (!snapshot->was_frozen && session->cgroup.paths[CGROUP_FREEZER] &&
	    ++snapshot->freeze_polls < FREEZE_POLLS)
		wakeup_after(&snapshot->step, FREEZE_POLL_MS);
	else if (session_check_alive(session, &err) < 0 ||
		 snapshot_reader_start(&snapshot->reader, session, snapshot->base.tree,
				       snapshot->options.for_build, &err) < 0 ||
		 image_feed_start(&snapshot->feed, session->manager->base,
				  snapshot->reader.layer_fd, snapshot->upload, &err) < 0)
		finish(snapshot, NULL, &err);
}

static void on_session_change(void *context)
{
	struct snapshot *snapshot = context;
	struct error err;

	if (session_check_alive(snapshot->session, &err) < 0)
		finish(snapshot, NULL, &err);
}

static void give_up(void *context)
{
	struct error err;

	error_set(&err, ERROR_TOO_LARGE, "the session's files were not stored after %d minutes",
		  LONGEST_MINUTES);
	error_remedy(&err, "remove some of them first");
	finish(context, NULL, &err);
}

static int copy_text(char **out, const char *text, struct error *err)
{
	*out = text ? strdup(text) : NULL;
	return text && !*out ? error_sys(err, "cannot begin the snapshot") : 0;
}

/* The image is the session's tenant's, within its quota, even if the operator asks for it. */
static int begin_import(struct snapshot *snapshot, struct error *err)
{
	const struct session *session = snapshot->session;
	struct caller owner = snapshot->caller;

	if (strcmp(owner.tenant, session->creator.tenant) != 0) {
		text_copy(owner.tenant, sizeof(owner.tenant), session->creator.tenant);
		owner.authority = AUTHORITY_TENANT;
	}
	if (image_catalog_choose(session->manager, &owner, session->image.digest, &snapshot->base,
				 err) < 0)
		return -1;
	snapshot->upload =
		image_upload_begin(session->manager, &owner,
				   &(struct image_upload_options){ .name = snapshot->name,
								   .source = snapshot->source,
								   .base = snapshot->base.digest,
								   .with_scratch = true,
								   .on_writable = on_writable,
								   .on_done = on_stored,
								   .context = snapshot },
				   err);
	return snapshot->upload ? 0 : -1;
}

static int start(struct snapshot *snapshot, struct error *err)
{
	struct session *session = snapshot->session;

	if (copy_text(&snapshot->name, snapshot->options.name, err) < 0 ||
	    copy_text(&snapshot->source, snapshot->options.source, err) < 0 ||
	    begin_import(snapshot, err) < 0)
		return -1;
	snapshot->must_thaw = !session->paused && session->cgroup.paths[CGROUP_FREEZER];
	if (snapshot->must_thaw && cgroup_freeze(&session->cgroup, true, err) < 0)
		return -1;
	wakeup_init(&snapshot->deadline, session->manager->base, give_up, snapshot);
	wakeup_after(&snapshot->deadline, (int64_t)LONGEST_MINUTES * 60 * 1000);
	wakeup_init(&snapshot->step, session->manager->base, read_when_frozen, snapshot);
	wakeup_soon(&snapshot->step);
	return 0;
}

static int admit(const struct session *session, struct error *err)
{
	if (session_check_alive(session, err) < 0)
		return -1;
	if (!session->image.digest[0]) {
		error_set(err, ERROR_CONFLICT, "session %s has no image for a snapshot to build on",
			  session->id);
		return error_remedy(err, "fetch its files with `sessionctl cp`");
	}
	if (!session->in_snapshot)
		return 0;
	error_set(err, ERROR_CONFLICT, "a snapshot of session %s is being taken", session->id);
	return error_remedy(err, "try again when it has finished");
}

struct snapshot *snapshot_begin(struct session *session, const struct caller *caller,
				const struct snapshot_options *options, struct error *err)
{
	if (admit(session, err) < 0)
		return NULL;

	struct snapshot *snapshot = calloc(1, sizeof(*snapshot));
	if (!snapshot) {
		error_sys(err, "cannot begin the snapshot");
		return NULL;
	}
	snapshot->session = session;
	snapshot->caller = *caller;
	snapshot->options = *options;
	snapshot->reader = SNAPSHOT_READER_EMPTY;
	snapshot->feed.on_end = on_layer_end;
	snapshot->feed.context = snapshot;
	session->in_snapshot = true;
	session_use_begin(session);
	session_watch(&snapshot->watch, session, on_session_change, snapshot);
	if (start(snapshot, err) == 0)
		return snapshot;
	snapshot_cancel(snapshot);
	return NULL;
}
