/* Deciding on a request for a session. Nothing on the host changes until all of it is accepted. */
#include "runtime/base/text.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_start.h"

static int take_name(struct session *session, struct error *err)
{
	const char *name = session->environment->name;
	const struct session *other;

	if (!name)
		return 0;
	if (identifier_is_valid(name)) {
		error_set(err, ERROR_INVALID, "name: \"%s\" could be mistaken for an id", name);
		return error_remedy(err, "use anything but %d hexadecimal digits",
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

static int find_image(struct session *session, struct error *err)
{
	if (session->environment->image)
		return image_catalog_resolve(session->manager, &session->creator,
					     session->environment->image, session->image_digest,
					     err);
	error_set(err, ERROR_INVALID, "the session has no image");
	return error_remedy(err, "set \"image\" to one that `sessionctl image ls` lists");
}

static int accept_request(struct session *session, const struct session_request *request,
			  struct error *err)
{
	session->transient = request->transient;
	session->warnings = json_built(json_array(), err);
	if (!session->warnings)
		return -1;
	session->environment = environment_parse(request->document, err);
	if (!session->environment || take_name(session, err) < 0 || find_image(session, err) < 0 ||
	    cgroup_tree_check_limits(&session->manager->cgroups, &session->environment->limits,
				     session->warnings, err) < 0)
		return -1;
	return identifier_make(session->id, err);
}

struct session *session_create(struct manager *manager, const struct caller *caller,
			       const struct session_request *request, struct error *err)
{
	if (manager->stopping) {
		error_set(err, ERROR_UNAVAILABLE, "the manager is stopping");
		error_remedy(err, "try again in a moment");
		return NULL;
	}

	struct session *session = session_new(manager, err);
	if (!session)
		return NULL;
	session->creator = *caller;
	if (accept_request(session, request, err) < 0) {
		session_retire(session);
		return NULL;
	}

	/* The watcher hears of this failure once what was made has been removed. */
	struct error failure;
	if (session_start(session, &failure) < 0)
		session_fail(session, &failure);
	return session;
}
