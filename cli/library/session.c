/* A session's life, files and refusals. */
#include "cli/client/probe.h"
#include "cli/library/state.h"
#include "cli/library/tool.h"

static void *fail_to_hold(void)
{
	struct error err;

	error_sys(&err, "cannot hold the result");
	return library_fail_null(&err);
}

struct sessiond_session *sessiond_create(struct sessiond *fixture, const char *const options[])
{
	const struct tool_call call = { fixture->folder, SESSIOND_WORDS("create", "-q"), options };
	AUTO_FREE struct sessiond_session *session = calloc(1, sizeof(*session));
	struct error err;

	if (!session)
		return fail_to_hold();
	session->fixture = fixture;
	session->id = tool_run(&call, &err);
	if (!session->id)
		return library_fail_null(&err);
	LIST_INSERT_HEAD(&fixture->sessions, session, entry);
	return take_ptr(&session);
}

void library_forget_session(struct sessiond_session *session)
{
	while (!SLIST_EMPTY(&session->forwards)) {
		AUTO_FREE struct forward *forward = SLIST_FIRST(&session->forwards);

		SLIST_REMOVE_HEAD(&session->forwards, entry);
		tool_stop(forward->process);
	}
	LIST_REMOVE(session, entry);
	free(session->id);
	free(session);
}

int sessiond_destroy(struct sessiond_session *session)
{
	struct error err;
	struct url url;

	if (!session)
		return 0;
	url_init(&url, "/v1/sessions/*", session->id);

	AUTO_JSON json_t *ended =
		client_call(&session->fixture->client, "DELETE", &url, NULL, &err);
	library_forget_session(session);
	return ended ? 0 : library_fail(&err);
}

const char *sessiond_id(const struct sessiond_session *session)
{
	return session->id;
}

static int copy(struct sessiond_session *session, const char *ours, const char *theirs, bool inward)
{
	char local[PATH_MAX], remote[PATH_MAX];
	const struct tool_call call = {
		.fixture = session->fixture->folder,
		.words = SESSIOND_WORDS("cp", "-q", inward ? local : remote,
					inward ? remote : local),
	};
	struct error err;

	/* With ./ before it, no name is taken for an option or a session's. */
	if (!*ours ||
	    snprintf(local, sizeof(local), "%s%s", *ours == '/' ? "" : "./", ours) >= PATH_MAX ||
	    snprintf(remote, sizeof(remote), "%s:%s", session->id, theirs) >= PATH_MAX) {
		error_set(&err, ERROR_INVALID, "a path to copy is empty or too long");
		return library_fail(&err);
	}

	AUTO_FREE char *output = tool_run(&call, &err);
	return output ? 0 : library_fail(&err);
}

int sessiond_copy_in(struct sessiond_session *session, const char *from, const char *to)
{
	return copy(session, from, to, true);
}

int sessiond_copy_out(struct sessiond_session *session, const char *from, const char *to)
{
	return copy(session, to, from, false);
}

char *sessiond_refusals(struct sessiond_session *session)
{
	struct error err;
	AUTO_JSON json_t *refusals = probe_refusals(&session->fixture->client, session->id, &err);
	AUTO_FREE char *text = NULL;
	size_t length, i;
	json_t *event;

	if (!refusals)
		return library_fail_null(&err);

	AUTO_FILE FILE *out = open_memstream(&text, &length);
	if (!out)
		return fail_to_hold();
	json_array_foreach(refusals, i, event) {
		AUTO_FREE char *line = probe_describe_refusal(event);

		if (!line || fprintf(out, "%s\n", line) < 0)
			return fail_to_hold();
	}
	return fclose(take_ptr(&out)) == 0 ? take_ptr(&text) : fail_to_hold();
}
