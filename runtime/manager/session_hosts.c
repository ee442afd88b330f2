#include "runtime/manager/session_hosts.h"

#include "runtime/manager/approval.h"
#include "runtime/manager/environment_store.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"
#include "runtime/policy/live_change.h"
#include "runtime/policy/mock.h"
#include "runtime/policy/network_settings.h"

/* Every reply that shows a session holds its lists. Revoking still works when allowing does not. */
#define MOST_ENTRIES 20000
#define MOST_ENTRIES_TO_REVOKE 25000

static size_t count_entries(const struct allowlist *list)
{
	return allowlist_count(list, LIST_ALLOW) + allowlist_count(list, LIST_DENY);
}

static int check_size(const struct allowlist *list, size_t most, struct error *err)
{
	if (count_entries(list) <= most)
		return 0;
	error_set(err, ERROR_LIMIT, "network: a tenant's session has at most %zu entries", most);
	return error_remedy(err, "list fewer hosts, or cover several with a wildcard");
}

int session_hosts_check_size(const struct session *session, struct error *err)
{
	if (caller_is_operator(&session->creator))
		return 0;
	return check_size(session->environment->network, MOST_ENTRIES, err);
}

static int refuse(const struct host_pattern *host, const char *why, struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];

	error_set(err, ERROR_FORBIDDEN, "cannot allow \"%s\": %s", host_pattern_format(text, host),
		  why);
	return error_remedy(err, "ask the operator to permit it");
}

/*
 * The operator's session has no ceiling to hold at each connection, and only then does it show
 * which addresses are the host's own. A name never leads to one that no address entry grants.
 */
static int check_no_address(const struct host_pattern *host, struct error *err)
{
	if (host->kind != PATTERN_NETWORK)
		return 0;
	return refuse(host, "on the operator's session, a narrowed token can grant only names",
		      err);
}

/* Leaves `choice` empty if the session came from no environment, or that is gone. */
static void find_environment(const struct session *session, struct environment_choice *choice)
{
	struct caller owner = { .authority = AUTHORITY_TENANT };
	struct error ignored;
	AUTO_JSON json_t *request = json_pack("{ss}", "environment", session->origin.environment);

	memcpy(owner.tenant, session->creator.tenant, sizeof(owner.tenant));
	if (*session->origin.environment &&
	    environment_store_choose(session->manager, &owner, request, choice, &ignored) < 0)
		environment_choice_clear(choice);
}

/* The session's own bound dates from its start. The operator may have granted less since. */
static int check_ceiling(const struct session *session, const struct allowlist *ceiling,
			 const struct allowlist *named, struct error *err)
{
	CLEANUP(environment_choice_clear) struct environment_choice choice = { 0 };

	for (size_t i = 0; i < allowlist_count(named, LIST_DENY); i++) {
		const struct host_pattern *host = allowlist_entry(named, LIST_DENY, i);

		if (allowlist_covers(ceiling, LIST_DENY, host))
			return refuse(host, "it is denied by this tenant's ceiling", err);
		if (allowlist_covers(ceiling, LIST_ALLOW, host))
			continue;
		if (!choice.trusted)
			find_environment(session, &choice);
		if (!choice.trusted || !allowlist_covers(choice.trusted->network, LIST_ALLOW, host))
			return refuse(host, "it is not within this tenant's ceiling", err);
	}
	return 0;
}

/* The deny entries of `named` are the hosts that `caller` would grant. */
static int check_named(const struct session *session, const struct caller *caller,
		       const struct tenant *tenant, const struct allowlist *named,
		       struct error *err)
{
	if (tenant->ceiling)
		return check_ceiling(session, tenant->ceiling, named, err);
	for (size_t i = 0; !caller_is_operator(caller) && i < allowlist_count(named, LIST_DENY);
	     i++)
		if (check_no_address(allowlist_entry(named, LIST_DENY, i), err) < 0)
			return -1;
	return 0;
}

/* A wide entry, such as `*`, lifts the revocations within it, and so grants those too. */
static int check_lifted(const struct allowlist *before, const struct allowlist *after,
			struct error *err)
{
	for (size_t i = 0; i < allowlist_count(before, LIST_REVOKED); i++) {
		const struct host_pattern *host = allowlist_entry(before, LIST_REVOKED, i);

		if (!allowlist_holds(after, LIST_REVOKED, host) && check_no_address(host, err) < 0)
			return -1;
	}
	return 0;
}

static int bound_grant(const struct session *session, const struct caller *caller,
		       struct live_change *change, struct error *err)
{
	const struct tenant *tenant = tenant_find(session->manager, session->creator.tenant, err);

	if (!tenant || check_named(session, caller, tenant, change->named, err) < 0)
		return -1;
	if (tenant->ceiling)
		return allowlist_add_denials(change->list, tenant->ceiling, err);
	if (caller_is_operator(caller))
		return 0;
	return check_lifted(session->environment->network, change->list, err);
}

int session_hosts_check_approval(struct session *session, const struct caller *caller,
				 const char *host, uint16_t port, struct error *err)
{
	const struct tenant *tenant = tenant_find(session->manager, session->creator.tenant, err);
	AUTO_ALLOWLIST struct allowlist *named = allowlist_new();
	char entry[HOST_PATTERN_TEXT_SIZE];

	if (!named)
		return error_sys(err, "cannot hold the list of hosts");
	snprintf(entry, sizeof(entry), "%s:%u", host, port);
	if (!tenant || allowlist_add(named, LIST_DENY, entry, err) < 0)
		return -1;
	return check_named(session, caller, tenant, named, err);
}

static int store(struct session *session, const struct caller *caller, const char *type,
		 json_t *hosts, const json_t *network, struct error *err)
{
	if (database_run(session->manager->database, err,
			 "UPDATE sessions SET settings = json_set(settings, '$.network', json(?))"
			 " WHERE id = ?",
			 AS_JSON(network), AS_TEXT(session->id)) < 0)
		return -1;
	if (json_array_size(hosts) == 0)
		return 0;
	return events_record(session, caller, type, json_pack("{sO}", "hosts", hosts), err);
}

static int record(struct session *session, const struct caller *caller, const char *type,
		  json_t *hosts, const json_t *network, struct error *err)
{
	struct database *database = session->manager->database;
	int64_t last_seq = session->last_seq;

	if (database_begin(database, err) < 0)
		return -1;
	if (database_end(database, store(session, caller, type, hosts, network, err), err) == 0)
		return 0;
	session->last_seq = last_seq;
	return -1;
}

static void note_withdrawn(struct session *session, const struct caller *caller,
			   const struct allowlist *withdrawn)
{
	AUTO_JSON json_t *hosts = withdrawn ? allowlist_describe(withdrawn, LIST_DENY) : NULL;

	if (json_array_size(hosts) > 0)
		events_note(session, caller, "net.revoked", json_pack("{sO}", "hosts", hosts));
}

static json_t *change_hosts(struct session *session, const struct caller *caller,
			    live_changer *changer, json_t *hosts, const struct mock_request *mock,
			    struct error *err)
{
	CLEANUP(live_change_clear) struct live_change change = { 0 };
	struct environment *environment = session->environment;
	bool revokes = changer == live_change_revoke;

	if (session_check_alive(session, err) < 0 ||
	    changer(environment->network, environment->locked, hosts, &change, err) < 0 ||
	    (!revokes && bound_grant(session, caller, &change, err) < 0))
		return NULL;
	if (mock && mock_add(change.list, mock->host, mock->port, err) < 0)
		return NULL;
	if (!caller_is_operator(caller) &&
	    count_entries(change.list) > count_entries(environment->network) &&
	    check_size(change.list, revokes ? MOST_ENTRIES_TO_REVOKE : MOST_ENTRIES, err) < 0)
		return NULL;

	/* With no entry to remove, it may still end connections that were approved once. */
	if (revokes && allowlist_asking(change.list).on &&
	    json_array_extend(change.changed, change.unchanged) < 0)
		return json_built(NULL, err);

	AUTO_JSON json_t *network = json_built(network_settings_describe(change.list), err);
	if (!network || record(session, caller, revokes ? "net.revoked" : "net.granted",
			       change.changed, network, err) < 0)
		return NULL;

	struct allowlist *earlier = environment->network;
	const struct allowlist *revoked = revokes ? change.named : change.withdrawn;

	note_withdrawn(session, caller, change.withdrawn);
	environment->network = take_ptr(&change.list);
	int applied = network_set_policy(session->link, environment->network, revoked, err);
	approval_review(session, caller, revoked);
	allowlist_free(earlier);
	if (applied < 0)
		return NULL;
	return json_built(json_pack("{sO sO}", "network", network, "unchanged", change.unchanged),
			  err);
}

json_t *session_hosts_allow(struct session *session, const struct caller *caller, json_t *hosts,
			    struct error *err)
{
	return change_hosts(session, caller, live_change_allow, hosts, NULL, err);
}

json_t *session_hosts_revoke(struct session *session, const struct caller *caller, json_t *hosts,
			     struct error *err)
{
	return change_hosts(session, caller, live_change_revoke, hosts, NULL, err);
}

json_t *session_hosts_mock(struct session *session, const struct caller *caller,
			   const struct mock_request *mock, struct error *err)
{
	AUTO_JSON json_t *hosts = json_built(json_pack("[s]", mock->host), err);
	json_t *reply =
		hosts ? change_hosts(session, caller, live_change_allow, hosts, mock, err) : NULL;

	if (reply)
		events_note(session, caller, "net.mocked",
			    json_pack("{ss sI}", "host", mock->host, "to", (json_int_t)mock->port));
	return reply;
}

json_t *session_hosts_replace(struct session *session, const struct caller *caller, json_t *lists,
			      struct error *err)
{
	return change_hosts(session, caller, live_change_replace, lists, NULL, err);
}

json_t *session_hosts_approve(struct session *session, const struct caller *caller, json_t *hosts,
			      struct error *err)
{
	return change_hosts(session, caller, live_change_approve, hosts, NULL, err);
}

int session_hosts_settle(struct manager *manager, void (*done)(void *context), void *context)
{
	return network_flush(manager->network, done, context);
}
