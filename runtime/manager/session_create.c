/* Deciding on a request for a session. Nothing on the host changes until all of it is accepted. */
#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/build_wait.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/environment_store.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/node.h"
#include "runtime/manager/session_admit.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_start.h"
#include "runtime/manager/session_view.h"
#include "runtime/policy/ceiling.h"

static int take_name(struct session *session, struct error *err)
{
	const char *name = session->environment->name;
	const struct session *other;

	if (!name)
		return 0;
	if (identifier_is_valid(name) || (*node_name(session->manager) && identifier_node(name))) {
		error_set(err, ERROR_INVALID, "name: \"%s\" could be mistaken for an id", name);
		return error_remedy(err, "do not start it with %d hexadecimal digits",
				    IDENTIFIER_LENGTH);
	}
	TAILQ_FOREACH(other, &session->manager->sessions, entry) {
		if (strcmp(other->name, name) != 0 ||
		    strcmp(other->creator.tenant, session->creator.tenant) != 0)
			continue;
		error_set(err, ERROR_CONFLICT, "the name \"%s\" is taken by session %s", name,
			  other->id);
		return error_remedy(err, "choose another, or destroy that session first");
	}
	text_copy(session->name, sizeof(session->name), name);
	return 0;
}

static int find_image(struct session *session, const struct environment_choice *choice,
		      struct error *err)
{
	const char *image = session->environment->image;

	if (session->environment->host_view.on)
		return session_view_admit(session, err);
	if (!image) {
		/* With no program to run and nothing to build, it can do with an empty root. */
		if (session->environment->exec == EXEC_NEVER &&
		    recipe_is_empty(&session->environment->recipe))
			return 0;
		error_set(err, ERROR_INVALID, "the session has no image");
		return error_remedy(err, "set \"image\" to one that `sessionctl image ls` lists");
	}
	if (image_catalog_choose(session->manager,
				 choice->operators_image ? &CALLER_LOCAL : &session->creator, image,
				 &session->image, err) < 0)
		return declared_excuse_image(session->manager, image, err);
	return 0;
}

/* Returns the document, with the operator's default for each limit that it does not set. */
static json_t *with_default_limits(json_t *document, json_t *defaults, struct error *err)
{
	json_t *asked = json_object_get(document, "limits");

	if (!defaults || (asked && !json_is_null(asked) && !json_is_object(asked)))
		return json_incref(document);

	AUTO_JSON json_t *whole = json_copy(document);
	AUTO_JSON json_t *limits = json_copy(defaults);
	const char *key;
	json_t *value;

	json_object_foreach(asked, key, value)
		if (!json_is_null(value) && json_object_set(limits, key, value) < 0)
			return json_built(NULL, err);
	if (json_object_set(whole, "limits", limits) < 0)
		return json_built(NULL, err);
	return take_ptr(&whole);
}

/* A session's loopback is its own, so these entries do not do what they seem to. */
static void warn_of_loopback(const struct session *session)
{
	const struct allowlist *list = session->environment->network;
	bool localhost = false, loopback = false, names = false;

	for (size_t i = 0; i < allowlist_count(list, LIST_ALLOW); i++) {
		const struct host_pattern *entry = allowlist_entry(list, LIST_ALLOW, i);

		localhost |= entry->kind == PATTERN_NAME && strcmp(entry->name, "localhost") == 0;
		loopback |=
			entry->kind == PATTERN_NETWORK && entry->address >> 24 == IN_LOOPBACKNET;
		names |= entry->kind != PATTERN_NETWORK;
	}
	if (localhost || (loopback && !names))
		json_array_append_new(session->warnings,
				      json_string("in a session, localhost and 127.0.0.1 are the "
						  "session itself; to reach the host's, list both "
						  "127.0.0.1:PORT and a name that leads there"));
}

static const struct environment *locked_base(const struct session *session,
					     const struct environment_choice *choice)
{
	if (choice->trusted && choice->trusted->locked)
		return choice->trusted;
	return session->environment->locked ? session->environment : NULL;
}

static int accept_request(struct session *session, const struct session_request *request,
			  struct environment_choice *choice, struct error *err)
{
	struct manager *manager = session->manager;
	const struct tenant *tenant = tenant_find(manager, session->creator.tenant, err);

	session->warnings = json_array();
	if (!tenant || !json_built(session->warnings, err) ||
	    environment_store_choose(manager, &session->creator, request->document, choice, err) <
		    0)
		return -1;

	AUTO_JSON json_t *document =
		with_default_limits(choice->document, manager->config->default_limits, err);
	session->environment = document ? environment_parse(document, err) : NULL;
	if (!session->environment ||
	    (!caller_is_operator(&session->creator) &&
	     ceiling_apply(session->environment, tenant->ceiling,
			   request->vouched ? request->vouched : choice->trusted, err) < 0))
		return -1;
	if (json_is_null(json_object_get(request->document, "ttl") ?: json_null()))
		session_admit_clamp_ttl(session, tenant);
	if (session_admit_lifetime(session, tenant, locked_base(session, choice), err) < 0 ||
	    build_wait_replace(session, err) < 0 || take_name(session, err) < 0 ||
	    find_image(session, choice, err) < 0 || inspector_admit(session, err) < 0)
		return -1;
	warn_of_loopback(session);
	text_copy(session->origin.environment, sizeof(session->origin.environment), choice->name);
	session->origin.environment_version = choice->version;
	return node_make_id(manager, session->id, err) < 0 ? -1 : session_index(session, err);
}

/* Returns 1 if it waits for a build, and is admitted only then. */
static int decide(struct session *session, const struct session_request *request, struct error *err)
{
	CLEANUP(environment_choice_clear) struct environment_choice choice = { 0 };

	if (accept_request(session, request, &choice, err) < 0)
		return -1;
	return build_wait_begin(session, &choice, err) ?: session_admit_resources(session, err);
}

struct session *session_create(struct manager *manager, const struct caller *caller,
			       const struct session_request *request, struct error *err)
{
	if (node_check_open(manager, err) < 0)
		return NULL;

	struct session *session = session_new(manager, err);
	if (!session)
		return NULL;
	session->creator = *caller;
	session->transient = request->transient;
	session->is_build = request->is_build;
	session->accepted_us = clock_monotonic_us();
	if (request->idempotency)
		session->origin.idempotency = *request->idempotency;

	int waits = decide(session, request, err);
	if (waits < 0) {
		session_retire(session);
		return NULL;
	}

	/* The watcher hears of this failure once what was made has been removed. */
	struct error failure;
	if (!waits && session_start(session, &failure) < 0)
		session_fail(session, &failure);
	return session;
}
