#include "runtime/manager/session_view.h"

#define DEFAULT_PIDS 32768

static void widen_defaults(struct environment *environment)
{
	struct limits *limits = &environment->limits;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	if (!limits->pids.asked)
		limits->pids.value = DEFAULT_PIDS;
	if (limits->memory.asked || memory <= limits->memory.value)
		return;
	limits->memory.value = memory;
	if (!json_object_get(environment->document, "scratch"))
		environment->scratch = memory / 2;
}

int session_view_admit(struct session *session, struct error *err)
{
	if (!caller_is_operator(&session->creator) || *session->creator.token ||
	    strcmp(session->creator.actor, CALLER_LOCAL.actor) != 0) {
		error_set(err, ERROR_FORBIDDEN,
			  "host_view: only the manager's own user may, on its unix socket");
		return error_remedy(err, "use an image");
	}
	widen_defaults(session->environment);
	return 0;
}
