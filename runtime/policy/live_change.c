#include "runtime/policy/live_change.h"

#include "runtime/policy/network_settings.h"

void live_change_clear(struct live_change *change)
{
	allowlist_free(change->list);
	allowlist_free(change->named);
	allowlist_free(change->withdrawn);
	json_decref(change->changed);
	json_decref(change->unchanged);
	*change = (struct live_change){ 0 };
}

static int read_hosts(json_t *hosts, struct live_change *change, struct error *err)
{
	change->named = allowlist_new();
	change->changed = json_array();
	change->unchanged = json_array();
	if (!change->named || !change->changed || !change->unchanged)
		return error_sys(err, "cannot hold the list of hosts");
	if (json_array_size(hosts) == 0 || json_array_size(hosts) > LIVE_CHANGE_MAX_HOSTS)
		return error_set(err, ERROR_INVALID, "hosts: expected a list of 1 to %d entries",
				 LIVE_CHANGE_MAX_HOSTS);
	if (network_settings_read_hosts(hosts, change->named, LIST_DENY, err) < 0)
		return error_prefix(err, "hosts");
	return 0;
}

static int note(struct live_change *change, const struct host_pattern *host, bool changed,
		struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];

	if (json_array_append_new(changed ? change->changed : change->unchanged,
				  json_string(host_pattern_format(text, host))) < 0)
		return error_sys(err, "cannot hold the list of hosts");
	return 0;
}

/* Whether denying `denied` would take anything from an entry of `side`. */
static bool meets(const struct allowlist *list, enum list_side side,
		  const struct host_pattern *denied)
{
	for (size_t i = 0; i < allowlist_count(list, side); i++) {
		const struct host_pattern *entry = allowlist_entry(list, side, i);

		if ((entry->udp || !denied->udp) &&
		    (!entry->port || !denied->port || entry->port == denied->port) &&
		    host_extent_meets(entry, denied))
			return true;
	}
	return false;
}

struct lifting {
	const struct allowlist *list, *named;
};

/* Only by an entry that would itself allow it: not UDP by TCP, nor a private address by `*`. */
static bool is_not_lifted(const void *context, enum list_side side,
			  const struct host_pattern *entry)
{
	const struct lifting *lifting = context;

	return (side != LIST_DENY && side != LIST_REVOKED) ||
	       !allowlist_holds(lifting->list, LIST_REVOKED, entry) ||
	       !allowlist_covers(lifting->named, LIST_ALLOW, entry);
}

static int refuse(const struct host_pattern *host, const char *why, const char *remedy,
		  struct error *err)
{
	char text[HOST_PATTERN_TEXT_SIZE];

	error_set(err, ERROR_FORBIDDEN, "cannot allow \"%s\": %s", host_pattern_format(text, host),
		  why);
	return error_remedy(err, "%s", remedy);
}

static int check_grant(const struct allowlist *list, const struct host_pattern *host, bool approved,
		       struct error *err)
{
	if (allowlist_covers(list, LIST_REVOKED, host))
		return refuse(
			host, "a wider entry was revoked",
			"allow that one again; `sessionctl inspect` shows it in network.revoked",
			err);
	if (allowlist_covers(list, LIST_DENY, host))
		return refuse(host, "it is on this session's deny list",
			      "a deny entry lasts as long as the session: create another", err);
	if (!allowlist_within(list, LIST_CEILING, host))
		return refuse(host, "it is not within this tenant's ceiling",
			      "narrow the entry, or ask the operator to permit it", err);
	if (!approved && !allowlist_within(list, LIST_LOCK, host))
		return refuse(host, "the environment is locked, and does not list it",
			      "`sessionctl inspect` shows the most that it allows, in network.lock",
			      err);
	return 0;
}

static int keep_lock(struct live_change *change, const struct allowlist *list, bool locked,
		     struct error *err)
{
	if (!change->list)
		return -1;
	if (!locked || allowlist_has_bound(list, LIST_LOCK))
		return 0;
	return allowlist_set_bound(change->list, LIST_LOCK, list, NULL, err);
}

static int add_named(const struct allowlist *list, bool approved, struct live_change *change,
		     struct error *err)
{
	for (size_t i = 0; i < allowlist_count(change->named, LIST_DENY); i++) {
		const struct host_pattern *host = allowlist_entry(change->named, LIST_DENY, i);
		bool is_new =
			!allowlist_holds(list, LIST_ALLOW, host) || meets(list, LIST_REVOKED, host);

		if (check_grant(change->list, host, approved, err) < 0 ||
		    allowlist_add_pattern(change->list, LIST_ALLOW, host, err) < 0 ||
		    note(change, host, is_new, err) < 0)
			return -1;
	}
	return 0;
}

static int grant(const struct allowlist *list, bool locked, json_t *hosts, bool approved,
		 struct live_change *change, struct error *err)
{
	if (read_hosts(hosts, change, err) < 0 ||
	    network_settings_read_hosts(hosts, change->named, LIST_ALLOW, err) < 0)
		return -1;
	change->list = allowlist_filter(list, is_not_lifted,
					&(struct lifting){ list, change->named }, err);
	if (keep_lock(change, list, locked, err) < 0)
		return -1;
	return add_named(list, approved, change, err);
}

int live_change_allow(const struct allowlist *list, bool locked, json_t *hosts,
		      struct live_change *change, struct error *err)
{
	return grant(list, locked, hosts, false, change, err);
}

int live_change_approve(const struct allowlist *list, bool locked, json_t *hosts,
			struct live_change *change, struct error *err)
{
	return grant(list, locked, hosts, true, change, err);
}

static bool is_not_revoked(const void *named, enum list_side side, const struct host_pattern *entry)
{
	return side != LIST_ALLOW || !allowlist_covers(named, LIST_DENY, entry);
}

/* A deny entry that was there before must not become one that can be lifted. */
static int deny_remainder(struct allowlist *list, const struct host_pattern *host,
			  struct error *err)
{
	if (!meets(list, LIST_ALLOW, host) || allowlist_covers(list, LIST_DENY, host))
		return 0;
	if (allowlist_add_pattern(list, LIST_DENY, host, err) < 0)
		return -1;
	return allowlist_add_pattern(list, LIST_REVOKED, host, err);
}

/* Only the operator may lead a name to loopback, so allowing it again must not do that. */
static int drop_unreachable_mocks(struct allowlist *list, struct error *err)
{
	json_t *mocks = allowlist_mocks(list), *port;
	struct host_pattern host;
	const char *key;
	void *next;

	json_object_foreach_safe(mocks, next, key, port) {
		if (host_pattern_parse(key, &host, err) < 0)
			return -1;
		if (!meets(list, LIST_ALLOW, &host) || allowlist_covers(list, LIST_DENY, &host))
			json_object_del(mocks, key);
	}
	return 0;
}

int live_change_revoke(const struct allowlist *list, bool locked, json_t *hosts,
		       struct live_change *change, struct error *err)
{
	if (read_hosts(hosts, change, err) < 0)
		return -1;
	change->list = allowlist_filter(list, is_not_revoked, change->named, err);
	if (keep_lock(change, list, locked, err) < 0)
		return -1;
	for (size_t i = 0; i < allowlist_count(change->named, LIST_DENY); i++) {
		const struct host_pattern *host = allowlist_entry(change->named, LIST_DENY, i);

		if (deny_remainder(change->list, host, err) < 0 ||
		    note(change, host,
			 meets(list, LIST_ALLOW, host) && !allowlist_covers(list, LIST_DENY, host),
			 err) < 0)
			return -1;
	}
	return drop_unreachable_mocks(change->list, err);
}

static bool is_permanent(const void *list, enum list_side side, const struct host_pattern *entry)
{
	return side != LIST_ALLOW && side != LIST_REVOKED &&
	       (side != LIST_DENY || !allowlist_holds(list, LIST_REVOKED, entry));
}

/* Unlike a revocation, each holds even if it meets no entry: a name may lead to its addresses. */
static int deny_all(struct allowlist *list, const struct allowlist *hosts, struct error *err)
{
	for (size_t i = 0; i < allowlist_count(hosts, LIST_DENY); i++) {
		const struct host_pattern *host = allowlist_entry(hosts, LIST_DENY, i);

		if (!allowlist_covers(list, LIST_DENY, host) &&
		    (allowlist_add_pattern(list, LIST_DENY, host, err) < 0 ||
		     allowlist_add_pattern(list, LIST_REVOKED, host, err) < 0))
			return -1;
	}
	return 0;
}

static int note_lost(const struct allowlist *before, struct live_change *change, struct error *err)
{
	for (size_t i = 0; i < allowlist_count(before, LIST_ALLOW); i++) {
		const struct host_pattern *host = allowlist_entry(before, LIST_ALLOW, i);

		if (!allowlist_covers(change->list, LIST_ALLOW, host) &&
		    allowlist_add_pattern(change->withdrawn, LIST_DENY, host, err) < 0)
			return -1;
	}
	return 0;
}

int live_change_replace(const struct allowlist *list, bool locked, json_t *hosts,
			struct live_change *change, struct error *err)
{
	json_t *allow = json_object_get(hosts, "allow"), *deny = json_object_get(hosts, "deny");

	if (json_array_size(allow) > LIVE_CHANGE_MAX_HOSTS ||
	    json_array_size(deny) > LIVE_CHANGE_MAX_HOSTS)
		return error_set(err, ERROR_INVALID,
				 "expected at most %d hosts to allow, and as many to deny",
				 LIVE_CHANGE_MAX_HOSTS);
	change->named = allowlist_new();
	change->withdrawn = allowlist_new();
	change->changed = json_array();
	change->unchanged = json_array();
	if (!change->named || !change->withdrawn || !change->changed || !change->unchanged)
		return error_sys(err, "cannot hold the list of hosts");
	change->list = allowlist_filter(list, is_permanent, list, err);
	if (keep_lock(change, list, locked, err) < 0 ||
	    network_settings_read_hosts(allow, change->named, LIST_DENY, err) < 0 ||
	    network_settings_read_hosts(allow, change->named, LIST_ALLOW, err) < 0 ||
	    network_settings_read_hosts(deny, change->withdrawn, LIST_DENY, err) < 0 ||
	    add_named(list, false, change, err) < 0 ||
	    deny_all(change->list, change->withdrawn, err) < 0 ||
	    drop_unreachable_mocks(change->list, err) < 0)
		return -1;
	return note_lost(list, change, err);
}
