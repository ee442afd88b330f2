/* A sandbox's life: create, connect, timeout, pause, network, kill. A sandbox is a session. */
#include "runtime/api/credential.h"
#include "runtime/api/e2b/e2b.h"
#include "runtime/api/e2b/egress.h"
#include "runtime/api/e2b/reply.h"
#include "runtime/api/e2b/sandbox_info.h"
#include "runtime/api/gateway_wait.h"
#include "runtime/base/clock.h"
#include "runtime/manager/environment_record.h"
#include "runtime/manager/session_lifetime.h"
#include "runtime/manager/session_record.h"
#include "runtime/manager/token_for_use.h"

/* E2B's, for a sandbox that would otherwise have no end. */
#define DEFAULT_TIMEOUT_MS ((int64_t)300 * 1000)

struct options {
	const char *template;
	int64_t timeout_ms; /* or 0 */
	json_t *labels, *env;
	struct e2b_egress egress;
	bool ignored;
};

#define OPTION(member) offsetof(struct options, member)

/* A call that waits for its session, and then perhaps for the gateway. */
struct wait {
	struct call *call;
	struct options options;
	struct session_watch watch;
	bool owns_session;
};

static int read_timeout(json_t *value, void *member, struct error *err)
{
	if (!json_is_integer(value) || json_integer_value(value) < 1)
		return error_set(err, ERROR_INVALID, "expected a number of seconds, 1 or more");
	return field_duration(value, member, err);
}

static int read_memory(json_t *value, void *member, struct error *err)
{
	return json_is_true(value) ? 0 : e2b_not_offered("a pause that drops the processes", err);
}

static struct session *find(const struct call *call, struct error *err)
{
	return session_find(call->manager, &call->caller, call->operands[0], err);
}

static json_t *record_of(const struct call *call, const struct session *session, struct error *err)
{
	return session_record_show(call->manager, &call->caller, session_id(session), err);
}

static int set_ttl(const struct call *call, struct session *session, int64_t ms, struct error *err)
{
	AUTO_JSON json_t *changes =
		json_built(json_pack("{sI}", "ttl", (json_int_t)ms / 1000), err);

	return changes ? session_extend(session, &call->caller, changes, err) : -1;
}

/* Never brings the end nearer, unless there was none. With 0, only gives it one if it has none. */
static int prolong(const struct call *call, struct session *session, int64_t ms, struct error *err)
{
	AUTO_JSON json_t *record = record_of(call, session, err);
	const char *end = json_text(record, "expires_at", NULL);
	char wanted[CLOCK_TEXT_SIZE];

	if (!record)
		return -1;
	if (end && (!ms || strcmp(end, clock_format(wanted, clock_wall_ms() + ms)) >= 0))
		return 0;
	return set_ttl(call, session, ms ?: DEFAULT_TIMEOUT_MS, err);
}

/* Its description, and a token for its commands and files alone. */
static json_t *grant_access(const struct call *call, const struct session *session,
			    struct error *err)
{
	AUTO_JSON json_t *record = record_of(call, session, err);
	AUTO_JSON json_t *sandbox = e2b_sandbox_describe(record, err);
	struct error unused;
	const char *shown =
		*call->caller.token ? credential_find(http_request(call->http), &unused) : NULL;
	json_t *token = sandbox ? token_for_use(call->manager, &call->caller, shown,
						session_id(session), err)
				: NULL;

	if (!token)
		return NULL;
	if (json_object_set_new(sandbox, "envdAccessToken", token) < 0)
		return json_built(NULL, err);
	return take_ptr(&sandbox);
}

static void stop_waiting(void *context)
{
	struct wait *wait = context;

	if (wait->owns_session)
		session_end(wait->watch.session, &wait->call->caller,
			    http_reply_has_begun(wait->call->http) ? END_FAILED : END_CLIENT_GONE);
	session_unwatch(&wait->watch);
}

static struct wait *begin_wait(struct call *call, struct error *err)
{
	static const struct http_hooks hooks = { .on_close = stop_waiting };
	struct wait *wait = call_defer(call, &hooks, sizeof(*wait), err);

	if (wait)
		wait->call = call;
	return wait;
}

static int change_network(struct wait *wait, struct session *session,
			  void (*then)(struct call *call), struct error *err)
{
	if (e2b_egress_apply(wait->call, session, &wait->options.egress, err) < 0)
		return -1;
	return gateway_wait_begin(wait->call, then, err);
}

static void hand_over(struct call *call)
{
	struct wait *wait = call->state;
	struct session *session = wait->watch.session;
	json_t *sandbox = NULL;
	struct error err;

	if (prolong(call, session, 0, &err) == 0)
		sandbox = grant_access(call, session, &err);
	wait->owns_session = !sandbox;
	call_reply(call, 201, sandbox, &err);
}

/* Its lists are set as they would be later, so that later they can be changed. Nothing runs yet. */
static void on_created(void *context)
{
	struct wait *wait = context;
	struct session *session = wait->watch.session;
	enum session_phase phase = session_phase(session);
	bool is_default = e2b_egress_is_default(&wait->options.egress);
	struct error err;

	if (phase == SESSION_STARTING || phase == SESSION_ENDING || wait->call->gateway_wait ||
	    http_reply_has_begun(wait->call->http))
		return;
	if (session_check_alive(session, &err) < 0 ||
	    (!is_default && change_network(wait, session, hand_over, &err) < 0))
		http_reply_error(wait->call->http, &err);
	else if (is_default)
		hand_over(wait->call);
}

/* A template is an environment, or else an image, which is then writable as E2B's are. */
static json_t *settings_for(const struct call *call, const struct options *options,
			    struct error *err)
{
	AUTO_JSON json_t *environment =
		environment_record_find(call->manager, &call->caller, options->template, err);

	if (!environment && err->code != ERROR_NOT_FOUND)
		return NULL;
	return json_built(
		json_pack("{ss ss* sO* sO* so* so*}", environment ? "environment" : "image",
			  options->template, "rootfs", environment ? NULL : "ephemeral", "labels",
			  options->labels, "env", options->env, "ttl",
			  options->timeout_ms ? json_from_duration(options->timeout_ms) : NULL,
			  "network",
			  options->egress.offline ? json_pack("{ss}", "unlisted", "refuse") : NULL),
		err);
}

static int serve_create(struct call *call, struct error *err)
{
	static const struct field fields[] = {
		{ "templateID", field_string, OPTION(template) },
		{ "timeout", read_timeout, OPTION(timeout_ms) },
		{ "metadata", field_labels, OPTION(labels) },
		{ "envVars", field_variables, OPTION(env) },
		{ "network", e2b_field_network, OPTION(egress) },
		{ "allow_internet_access", e2b_field_internet, OPTION(egress) },
		{ "secure", field_bool, OPTION(ignored) }, /* a token is always needed */
		{ "autoPause", e2b_field_off, 0 },
		{ "autoPauseMemory", e2b_field_off, 0 },
		{ "autoResume", e2b_field_off, 0 },
		{ "iam", e2b_field_off, 0 },
		{ "mcp", e2b_field_off, 0 },
		{ "volumeMounts", e2b_field_off, 0 },
		{ 0 },
	};
	struct wait *wait = begin_wait(call, err);

	if (!wait || fields_read(call->body, fields, &wait->options, err) < 0)
		return -1;
	if (!wait->options.template)
		return error_set(err, ERROR_INVALID, "templateID: name an environment or an image");

	AUTO_JSON json_t *settings = settings_for(call, &wait->options, err);
	struct session_request request = { .document = settings };
	struct session *session =
		settings ? session_create(call->manager, &call->caller, &request, err) : NULL;

	if (!session && err->code == ERROR_IMAGE_NOT_FOUND && json_object_get(settings, "image")) {
		error_set(err, ERROR_NOT_FOUND, "there is no template \"%s\"",
			  wait->options.template);
		return error_remedy(err, "store an environment or an image under that name");
	}
	if (!session)
		return -1;
	wait->owns_session = true;
	session_watch(&wait->watch, session, on_created, wait);
	return 0;
}

static json_t *answer_show(struct call *call, struct error *err)
{
	AUTO_JSON json_t *record =
		session_record_show(call->manager, &call->caller, call->operands[0], err);

	return e2b_sandbox_describe(record, err);
}

static const struct field lifetime_fields[] = {
	{ "timeout", read_timeout, OPTION(timeout_ms) },
	{ "memory", read_memory, 0 },
	{ 0 },
};

/* The SDK asks for its default unbidden, which must not shut it out of a sandbox near its bound. */
static int prolong_to_connect(const struct call *call, struct session *session, int64_t ms,
			      struct error *err)
{
	if (prolong(call, session, ms, err) == 0)
		return 0;
	return err->code == ERROR_FORBIDDEN && ms <= DEFAULT_TIMEOUT_MS ? 0 : -1;
}

static json_t *answer_connect(struct call *call, struct error *err)
{
	struct session *session = find(call, err);
	struct options options = { 0 };

	if (!session || fields_read(call->body, lifetime_fields, &options, err) < 0 ||
	    prolong_to_connect(call, session, options.timeout_ms, err) < 0 ||
	    session_pause(session, &call->caller, false, err) < 0)
		return NULL;
	return grant_access(call, session, err);
}

static int serve_timeout(struct call *call, struct error *err)
{
	struct session *session = find(call, err);
	struct options options = { 0 };

	if (!session || fields_read(call->body, lifetime_fields, &options, err) < 0)
		return -1;
	if (!options.timeout_ms)
		return error_set(err, ERROR_INVALID, "timeout: give the seconds that are left");
	if (set_ttl(call, session, options.timeout_ms, err) < 0)
		return -1;
	e2b_reply_nothing(call->http);
	return 0;
}

/* The SDK takes any 409 to mean that it was paused already. */
static int serve_pause(struct call *call, struct error *err)
{
	struct session *session = find(call, err);
	struct options options = { 0 };

	if (!session || fields_read(call->body, lifetime_fields, &options, err) < 0 ||
	    session_check_running(session, err) < 0)
		return -1;
	if (session_pause(session, &call->caller, true, err) < 0) {
		err->code = err->code == ERROR_CONFLICT ? ERROR_UNAVAILABLE : err->code;
		return -1;
	}

	/* A paused sandbox waits for good, unless a lock or the tenant's max_ttl forbids that. */
	if (set_ttl(call, session, 0, err) < 0 && err->code != ERROR_FORBIDDEN)
		return -1;
	e2b_reply_nothing(call->http);
	return 0;
}

static void confirm(struct call *call)
{
	e2b_reply_nothing(call->http);
}

static int serve_network(struct call *call, struct error *err)
{
	struct session *session = find(call, err);
	struct wait *wait = session ? begin_wait(call, err) : NULL;

	if (!wait || e2b_field_network(call->body, &wait->options.egress, err) < 0)
		return -1;
	return change_network(wait, session, confirm, err);
}

static void on_killed(void *context)
{
	struct wait *wait = context;

	if (session_phase(wait->watch.session) == SESSION_ENDED)
		confirm(wait->call);
}

static int serve_kill(struct call *call, struct error *err)
{
	struct session *session = find(call, err);
	struct wait *wait = session ? begin_wait(call, err) : NULL;

	if (!wait)
		return -1;
	session_watch(&wait->watch, session, on_killed, wait);
	session_end(session, &call->caller, END_DESTROYED);
	return 0;
}

static int serve_health(struct call *call, struct error *err)
{
	if (!e2b_running_session(call, err))
		return -1;
	e2b_reply_nothing(call->http);
	return 0;
}

const struct route e2b_routes_sandboxes[] = {
	{ "POST", "/sandboxes", AUTHORITY_TENANT, BODY_JSON, .serve = serve_create },
	{ "POST", "/v2/sandboxes", AUTHORITY_TENANT, BODY_JSON, .serve = serve_create },
	{ "GET", "/sandboxes", AUTHORITY_USE, .query = E2B_LIST_QUERY, .answer = e2b_answer_list },
	{ "GET", "/v2/sandboxes", AUTHORITY_USE, .query = E2B_LIST_QUERY,
	  .answer = e2b_answer_list },
	{ "GET", "/sandboxes/*", AUTHORITY_USE, .answer = answer_show },
	{ "DELETE", "/sandboxes/*", AUTHORITY_SESSION, .serve = serve_kill },
	{ "POST", "/sandboxes/*/connect", AUTHORITY_SESSION, BODY_JSON, .answer = answer_connect },
	{ "POST", "/v2/sandboxes/*/connect", AUTHORITY_SESSION, BODY_JSON,
	  .answer = answer_connect },
	{ "POST", "/sandboxes/*/timeout", AUTHORITY_SESSION, BODY_JSON, .serve = serve_timeout },
	{ "POST", "/sandboxes/*/pause", AUTHORITY_SESSION, BODY_JSON, .serve = serve_pause },
	{ "PUT", "/sandboxes/*/network", AUTHORITY_SESSION, BODY_JSON, .serve = serve_network },
	{ "GET", "/health", AUTHORITY_USE, .serve = serve_health },
	{ 0 },
};
