#include "runtime/manager/build_wait.h"

#include "runtime/base/clock.h"
#include "runtime/manager/build.h"
#include "runtime/manager/build_cache.h"
#include "runtime/manager/session_admit.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_start.h"
#include "runtime/policy/recipe_session.h"

struct build_wait {
	struct build_waiter waiter;
	struct session_watch watch;
};

static void wait_free(struct build_wait *wait)
{
	build_leave(&wait->waiter);
	wait->watch.session->build_wait = NULL;
	session_unwatch(&wait->watch);
	free(wait);
}

static int use_image(struct session *session, const char *digest, struct error *err)
{
	image_choice_clear(&session->image);
	return image_catalog_choose(session->manager, &session->creator, digest, &session->image,
				    err);
}

/* The time that it waited is not part of its life. */
static void restart_clocks(struct session *session)
{
	int64_t waited_ms = (clock_monotonic_us() - session->accepted_us) / 1000;
	struct lifetime *life = &session->lifetime;

	session->accepted_us = clock_monotonic_us();
	life->expires_at += life->expires_at ? waited_ms : 0;
	life->latest_expiry += life->latest_expiry ? waited_ms : 0;
}

static int start(struct session *session, const char *digest, struct error *err)
{
	if (use_image(session, digest, err) < 0)
		return -1;
	session->awaits_build = false;
	if (session_admit_resources(session, err) < 0) {
		/* Until it has ended, it must not take the room of the next in line. */
		session->awaits_build = true;
		return -1;
	}
	restart_clocks(session);
	return session_start(session, err);
}

static void on_built(void *context, json_t *image, const struct error *err)
{
	struct build_wait *wait = context;
	struct session *session = wait->watch.session;
	struct error failure;

	if (!image)
		session_fail(session, err);
	else if (session->state == SESSION_STARTING && !session->manager->stopping &&
		 start(session, json_text(image, "digest", ""), &failure) < 0)
		session_fail(session, &failure);
	wait_free(wait);
}

static void on_session_changed(void *context)
{
	struct build_wait *wait = context;

	if (session_phase(wait->watch.session) != SESSION_STARTING)
		wait_free(wait);
}

static bool waits_for_tenant(const struct session *other, const struct session *session)
{
	return other->build_wait && other->state == SESSION_STARTING &&
	       strcmp(other->creator.tenant, session->creator.tenant) == 0;
}

static int check_room(const struct session *session, struct error *err)
{
	const struct session *other;
	size_t count = 0;

	TAILQ_FOREACH(other, &session->manager->sessions, entry)
		count += waits_for_tenant(other, session);
	if (count < BUILD_WAIT_MAX || caller_is_operator(&session->creator))
		return 0;
	error_set(err, ERROR_QUOTA, "%d of this tenant's creates are waiting for builds",
		  BUILD_WAIT_MAX);
	return error_remedy(err, "try again when a build has ended");
}

/* A locked environment of the operator's is built as it is stored, whatever a request narrows. */
static bool is_sealed(const struct environment_choice *choice)
{
	return choice->trusted && choice->trusted->locked;
}

static int begin_build(const struct session *session, const struct environment_choice *choice,
		       const char *key, struct build_waiter *waiter, struct error *err)
{
	const struct environment *trusted = choice->trusted;
	AUTO_ENVIRONMENT struct environment *granted = NULL;
	struct build_request request = {
		.environment = is_sealed(choice) ? trusted : session->environment,
		.base = session->image.digest,
		.granted = trusted,
		.key = key,
	};

	/* The hosts of the operator's build are only for its own commands, in its own image. */
	if (trusted && choice->operators_image &&
	    recipe_equals(&trusted->recipe, &session->environment->recipe)) {
		AUTO_JSON json_t *document =
			recipe_session_request(trusted, request.base, NULL, err);

		granted = document ? environment_parse(document, err) : NULL;
		if (!granted)
			return error_prefix(err, "build");
		request.granted = granted;
		request.grants_mirrors = true;
	}
	return build_begin(session->manager, &session->creator, &request, waiter, err);
}

/* Returns 1 if `waiter` now waits, or 0 if the image was there. */
static int find_or_build(struct session *session, const struct environment_choice *choice,
			 struct build_waiter *waiter, struct error *err)
{
	const char *tenant = session->creator.tenant;
	char key[IMAGE_DIGEST_SIZE], digest[IMAGE_DIGEST_SIZE];

	if (build_cache_key(&session->environment->recipe, session->image.digest, is_sealed(choice),
			    key, err) < 0)
		return -1;

	int found = build_cache_find(session->manager, tenant, key, digest, err);
	if (found != 0)
		return found < 0 ? -1 : use_image(session, digest, err);
	if (check_room(session, err) < 0)
		return -1;
	session->awaits_build = true;
	if (build_join(session->manager, tenant, key, waiter))
		return 1;
	return begin_build(session, choice, key, waiter, err) < 0 ? -1 : 1;
}

int build_wait_begin(struct session *session, const struct environment_choice *choice,
		     struct error *err)
{
	static const struct build_hooks hooks = { .on_done = on_built };

	if (recipe_is_empty(&session->environment->recipe))
		return 0;

	AUTO_FREE struct build_wait *wait = calloc(1, sizeof(*wait));
	if (!wait)
		return error_sys(err, "cannot hold another session");
	wait->waiter = (struct build_waiter){ .hooks = &hooks, .context = wait };

	int waits = find_or_build(session, choice, &wait->waiter, err);
	if (waits <= 0)
		return waits;
	session_watch(&wait->watch, session, on_session_changed, wait);
	session->build_wait = take_ptr(&wait);
	return 1;
}

int build_wait_replace(const struct session *session, struct error *err)
{
	const struct idempotency *idempotency = &session->origin.idempotency;
	struct session *other;
	struct error why;

	if (!*idempotency->key_digest)
		return 0;
	TAILQ_FOREACH(other, &session->manager->sessions, entry)
		if (waits_for_tenant(other, session) &&
		    strcmp(other->origin.idempotency.key_digest, idempotency->key_digest) == 0)
			break;
	if (!other)
		return 0;
	if (strcmp(other->origin.idempotency.request_digest, idempotency->request_digest) != 0) {
		error_set(err, ERROR_CONFLICT, "another request has this idempotency key");
		return error_remedy(err, "use a new key for each new request");
	}
	error_set(&why, ERROR_CONFLICT, "a repeat of this request has taken its place");
	other->name[0] = '\0';
	session_fail(other, &why);
	return 0;
}
