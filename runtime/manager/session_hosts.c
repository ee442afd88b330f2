#include "runtime/manager/session_hosts.h"

#include "runtime/manager/approval.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_state.h"
#include "runtime/policy/live_change.h"
#include "runtime/policy/network_settings.h"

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

static json_t *change_hosts(struct session *session, const struct caller *caller,
			    live_changer *changer, json_t *hosts, struct error *err)
{
	CLEANUP(live_change_clear) struct live_change change = { 0 };
	struct environment *environment = session->environment;
	bool revokes = changer == live_change_revoke;

	if (session_check_alive(session, err) < 0 ||
	    changer(environment->network, environment->locked, hosts, &change, err) < 0)
		return NULL;

	/* With no entry to remove, it may still end connections that were approved once. */
	if (revokes && allowlist_asking(change.list).on &&
	    json_array_extend(change.changed, change.unchanged) < 0)
		return json_built(NULL, err);

	AUTO_JSON json_t *network = json_built(network_settings_describe(change.list), err);
	if (!network || record(session, caller, revokes ? "net.revoked" : "net.granted",
			       change.changed, network, err) < 0)
		return NULL;

	AUTO_ALLOWLIST struct allowlist *earlier = environment->network;
	const struct allowlist *revoked = revokes ? change.named : NULL;

	environment->network = take_ptr(&change.list);
	int applied = network_set_policy(session->link, environment->network, revoked, err);
	approval_review(session, caller, revoked);
	if (applied < 0)
		return NULL;
	return json_built(json_pack("{sO sO}", "network", network, "unchanged", change.unchanged),
			  err);
}

json_t *session_hosts_allow(struct session *session, const struct caller *caller, json_t *hosts,
			    struct error *err)
{
	return change_hosts(session, caller, live_change_allow, hosts, err);
}

json_t *session_hosts_revoke(struct session *session, const struct caller *caller, json_t *hosts,
			     struct error *err)
{
	return change_hosts(session, caller, live_change_revoke, hosts, err);
}

json_t *session_hosts_approve(struct session *session, const struct caller *caller, json_t *hosts,
			      struct error *err)
{
	return change_hosts(session, caller, live_change_approve, hosts, err);
}

int session_hosts_settle(struct manager *manager, void (*done)(void *context), void *context)
{
	return network_flush(manager->network, done, context);
}
