/*
 * Each step is a tenant's request, to a route that needs no disk or helper. None is an internal
 * error, and none leaves a session behind.
 */
#include "tests/fuzz/api/stage_client.h"
#include "tests/fuzz/steps.h"

#define MOST_STEPS 8

/* These four stand in for netns/link_change.c, as the session has no link. */
int network_set_policy(struct network_link *link, const struct allowlist *policy,
		       const struct allowlist *revoked, struct error *err)
{
	return 0;
}

void network_decide(struct network_link *link, const char *host, uint16_t port,
		    enum verdict verdict)
{
	abort();
}

void network_link_count(struct network_link *link, uint64_t sent)
{
	abort();
}

uint64_t network_link_egress(const struct network_link *link)
{
	abort();
}

static bool is_served(const char *request, const char *end)
{
	static const char *const paths[] = {
		" /v1/environments",
		" /v1/secrets",
		" /v1/tokens",
		" /v1/tenants",
		" /v1/run ",
		" /v1/sessions ",
		" /v1/sessions?",
		" /v1/sessions/s ",
		" /v1/hold ",
		" /sandboxes ",
		" /v1/sessions/s/charge ",
		" /v1/sessions/s/allow ",
		" /v1/sessions/s/revoke ",
		" /v1/sessions/s/hosts ",
		" /v1/approvals",
		" /v2/sandboxes?",
		" /sandboxes/s/network ",
		" /sandboxes/s/timeout ",
	};
	const char *path = memchr(request, ' ', end - request);

	for (size_t i = 0; path && i < COUNT_OF(paths); i++)
		if ((size_t)(end - path) >= strlen(paths[i]) &&
		    memcmp(path, paths[i], strlen(paths[i])) == 0)
			return true;
	return false;
}

static void ask(const char *request, const char *end)
{
	static const struct caller tenant = { .tenant = STAGE_TENANT,
					      .authority = AUTHORITY_TENANT };
	struct client client = client_ask(&tenant, request, end);
	const struct session *session;

	do
		stage_run();
	while (client_receive(&client));
	REQUIRE(client_finish(&client) != 500);
	TAILQ_FOREACH(session, &stage.manager.sessions, entry)
		REQUIRE(session == stage.session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct step step = { .next = (const char *)data };

	stage_begin();
	for (int i = 0; i < MOST_STEPS && step_next(&step, (const char *)data + size); i++)
		if (is_served(step.data, step.end))
			ask(step.data, step.end);
	stage_end();
	return 0;
}
