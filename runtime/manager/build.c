/*
 * A build starts its session, runs each step, takes a snapshot and ends the session. Whatever the
 * outcome, its waiters hear only once the session has ended, so that its quota is theirs to use.
 */
#include "runtime/manager/build.h"

#include "runtime/base/text.h"
#include "runtime/manager/build_cache.h"
#include "runtime/manager/build_report.h"
#include "runtime/manager/exec.h"
#include "runtime/manager/image_transfer.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/snapshot.h"
#include "runtime/manager/tenant_state.h"
#include "runtime/policy/recipe_session.h"

#define STORE_RETRY_MS 250

struct build {
	LIST_ENTRY(build) entry;
	LIST_HEAD(, build_waiter) waiters;
	struct manager *manager;
	struct caller caller;
	char key[IMAGE_DIGEST_SIZE], name[IMAGE_NAME_MAX_LENGTH + 1]; /* or "" */
	json_t *steps;
	int64_t timeout_ms;

	struct session_watch watch;
	struct exec_attachment command;
	struct snapshot *snapshot;
	struct wakeup advancing, deadline;
	struct build_report report;

	bool is_over; /* with `image`, or else `failure` */
	json_t *image;
	struct error failure;
};

static void conclude(struct build *build, const char *reason)
{
	build->is_over = true;
	wakeup_stop(&build->deadline);
	exec_detach(&build->command);
	if (build->snapshot)
		snapshot_cancel(take_ptr(&build->snapshot));
	session_end(build->watch.session, NULL, reason);
}

static void fail(struct build *build, const struct error *why)
{
	if (build->is_over)
		return;
	build->failure = *why;
	error_prefix(&build->failure, "build");
	conclude(build, END_FAILED);
}

static void deliver(struct build *build)
{
	LIST_REMOVE(build, entry);
	while (!LIST_EMPTY(&build->waiters)) {
		struct build_waiter *waiter = LIST_FIRST(&build->waiters);

		LIST_REMOVE(waiter, entry);
		waiter->build = NULL;
		waiter->hooks->on_done(waiter->context, build->image, &build->failure);
	}
	wakeup_stop(&build->advancing);
	session_unwatch(&build->watch);
	json_decref(build->steps);
	json_decref(build->image);
	free(build);
}

static void on_stored(void *context, json_t *image, const struct error *err)
{
	struct build *build = context;
	struct error unrecorded;

	build->snapshot = NULL;
	if (!image) {
		fail(build, err);
	} else if (*build->key &&
		   build_cache_add(build->manager, build->caller.tenant, build->key,
				   json_text(image, "digest", ""), &unrecorded) < 0) {
		fail(build, &unrecorded);
	} else {
		build->image = json_incref(image);
		conclude(build, END_COMMAND_FINISHED);
	}
}

static int store(struct build *build, struct error *err)
{
	struct snapshot_options options = { .name = *build->name ? build->name : NULL,
					    .for_build = true,
					    .on_done = on_stored,
					    .context = build };
	const struct tenant *tenant = tenant_find(build->manager, build->caller.tenant, err);

	if (!tenant)
		return -1;

	/* A refusal now would throw all of its work away, so it waits for its turn. */
	if (image_transfer_admit(tenant, &build->caller, err) < 0) {
		wakeup_after(&build->advancing, STORE_RETRY_MS);
		return 0;
	}
	wakeup_stop(&build->deadline);
	build->snapshot = snapshot_begin(build->watch.session, &build->caller, &options, err);
	return build->snapshot ? 0 : -1;
}

static void on_output(void *context, int stream, const char *data, size_t length)
{
	struct build *build = context;
	const struct build_waiter *waiter;

	build_report_output(&build->report, stream, data, length);
	LIST_FOREACH(waiter, &build->waiters, entry)
		if (waiter->hooks->on_output)
			waiter->hooks->on_output(waiter->context, stream, data, length);
}

static void on_exited(void *context, json_t *result, const struct error *err)
{
	struct build *build = context;
	struct error failure;

	if (!result)
		fail(build, err);
	else if (build_report_result(&build->report, result, &failure) < 0)
		fail(build, &failure);
	else
		wakeup_soon(&build->advancing);
}

static int run_step(struct build *build, const json_t *step, struct error *err)
{
	static const struct exec_hooks hooks = { .on_output = on_output, .on_done = on_exited };
	struct exec_request request = { .argv = json_object_get(step, "argv"),
					.env = json_object_get(step, "env"),
					.user = "0:0" };
	struct build_report *report = &build->report;
	const struct build_waiter *waiter;

	build_report_step(report, request.argv, json_array_size(build->steps));

	AUTO_JSON json_t *news = json_pack("{sI sI ss ss}", "number", (json_int_t)report->number,
					   "count", (json_int_t)report->count, "command",
					   report->command, "session", build->watch.session->id);
	LIST_FOREACH(waiter, &build->waiters, entry)
		if (waiter->hooks->on_step)
			waiter->hooks->on_step(waiter->context, news);
	build->command = (struct exec_attachment){ .hooks = &hooks, .context = build };
	return exec_start(build->watch.session, &build->caller, &request, &build->command, err);
}

static int go_on(struct build *build, struct error *err)
{
	const struct session *session = build->watch.session;

	if (session->state == SESSION_STARTING)
		return 0;
	if (session->state != SESSION_RUNNING && session->has_run && !session->failure)
		return error_set(err, ERROR_UNAVAILABLE, "its session %s ended (%s)", session->id,
				 session->end_reason);
	if (session_check_alive(session, err) < 0)
		return -1;
	if (build->command.exec || build->snapshot)
		return 0;

	const json_t *step = json_array_get(build->steps, build->report.number);
	return step ? run_step(build, step, err) : store(build, err);
}

static void advance(void *context)
{
	struct build *build = context;
	struct error err;

	if (!build->is_over && LIST_EMPTY(&build->waiters))
		conclude(build, END_CLIENT_GONE);
	if (!build->is_over && go_on(build, &err) < 0)
		fail(build, &err);
	if (session_phase(build->watch.session) == SESSION_ENDED)
		deliver(build);
}

static void on_deadline(void *context)
{
	struct build *build = context;
	char limit[UNITS_TEXT_SIZE];
	struct error err;

	error_set(&err, ERROR_INVALID, "timed out after %s, in step %zu of %zu (%s)",
		  units_format_duration(limit, build->timeout_ms), build->report.number,
		  json_array_size(build->steps), build->report.command);
	error_remedy(&err, "raise build.timeout");
	fail(build, &err);
}

static struct session *create_session(struct manager *manager, const struct caller *caller,
				      const struct build_request *request, struct error *err)
{
	const struct tenant *tenant = tenant_find(manager, caller->tenant, err);

	if (!tenant)
		return NULL;

	/* A mirror that the operator has granted may lie outside the ceiling. */
	bool unbounded = caller_is_operator(caller) || request->grants_mirrors;
	AUTO_JSON json_t *document = recipe_session_request(
		request->environment, request->base, unbounded ? NULL : tenant->ceiling, err);
	struct session_request asked = { .document = document,
					 .transient = true,
					 .is_build = true,
					 .vouched = request->granted };

	return document ? session_create(manager, caller, &asked, err) : NULL;
}

static void add_waiter(struct build *build, struct build_waiter *waiter)
{
	waiter->build = build;
	LIST_INSERT_HEAD(&build->waiters, waiter, entry);
}

int build_begin(struct manager *manager, const struct caller *caller,
		const struct build_request *request, struct build_waiter *waiter, struct error *err)
{
	const struct recipe *recipe = &request->environment->recipe;
	AUTO_JSON json_t *steps = recipe_steps(recipe, err);
	AUTO_FREE struct build *build = calloc(1, sizeof(*build));

	if (!steps || !build)
		return steps ? error_sys(err, "cannot hold another build") : -1;

	struct session *session = create_session(manager, caller, request, err);
	if (!session)
		return error_prefix(err, "build");
	build->manager = manager;
	build->caller = *caller;
	build->steps = take_ptr(&steps);
	build->timeout_ms = recipe->timeout_ms ?: RECIPE_DEFAULT_TIMEOUT_MS;
	text_copy(build->key, sizeof(build->key), request->key ?: "");
	text_copy(build->name, sizeof(build->name), request->name ?: "");
	wakeup_init(&build->advancing, manager->base, advance, build);
	wakeup_init(&build->deadline, manager->base, on_deadline, build);
	wakeup_after(&build->deadline, build->timeout_ms);
	session_watch(&build->watch, session, advance, build);
	LIST_INSERT_HEAD(&manager->builds, build, entry);
	add_waiter(take_ptr(&build), waiter);
	return 0;
}

bool build_join(struct manager *manager, const char *tenant, const char *key,
		struct build_waiter *waiter)
{
	struct build *build;

	LIST_FOREACH(build, &manager->builds, entry)
		if ((!build->is_over || build->image) && strcmp(build->key, key) == 0 &&
		    strcmp(build->caller.tenant, tenant) == 0) {
			add_waiter(build, waiter);
			return true;
		}
	return false;
}

void build_leave(struct build_waiter *waiter)
{
	struct build *build = take_ptr(&waiter->build);

	if (!build)
		return;
	LIST_REMOVE(waiter, entry);
	wakeup_soon(&build->advancing);
}

void build_hold_output(struct build_waiter *waiter, bool hold)
{
	if (waiter->build)
		exec_hold_output(&waiter->build->command, hold);
}

size_t build_count_waiters(const struct manager *manager, const char *tenant, const char *digest)
{
	const struct build_waiter *waiter;
	const struct build *build;
	size_t count = 0;

	LIST_FOREACH(build, &manager->builds, entry)
		if (strcmp(json_text(build->image, "digest", ""), digest) == 0 &&
		    (!tenant || strcmp(build->caller.tenant, tenant) == 0))
			LIST_FOREACH(waiter, &build->waiters, entry)
				count++;
	return count;
}

void build_stop_all(struct manager *manager)
{
	struct build *next;
	struct error err;

	error_set(&err, ERROR_UNAVAILABLE, "the manager is stopping");
	for (struct build *build = LIST_FIRST(&manager->builds); build; build = next) {
		next = LIST_NEXT(build, entry);
		fail(build, &err);
		deliver(build);
	}
}
