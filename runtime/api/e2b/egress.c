#include "runtime/api/e2b/egress.h"

#include "runtime/api/e2b/e2b.h"
#include "runtime/base/text.h"
#include "runtime/manager/environment_record.h"
#include "runtime/manager/session_hosts.h"
#include "runtime/manager/session_record.h"
#include "runtime/policy/network_settings.h"

#define ALL_TRAFFIC "0.0.0.0/0"

static bool is_all(const json_t *entry)
{
	const char *text = json_string_value(entry);

	return strcmp(text, ALL_TRAFFIC) == 0 || strcmp(text, "*") == 0;
}

/* A session has no IPv6 to deny. */
static bool needs_denying(const json_t *entry)
{
	return !is_all(entry) && strcmp(json_string_value(entry), "::/0") != 0;
}

/* Returns {allow, deny} in our grammar. */
static json_t *translate(const struct e2b_egress *egress, struct error *err)
{
	AUTO_JSON json_t *lists = json_pack("{s[] s[]}", "allow", "deny");
	int failed = 0;
	json_t *entry;
	size_t i;

	json_array_foreach(egress->allow, i, entry)
		failed |= json_array_append_new(json_object_get(lists, "allow"),
						is_all(entry) ? json_string("*")
							      : json_incref(entry));
	json_array_foreach(egress->deny, i, entry)
		if (needs_denying(entry))
			failed |= json_array_append(json_object_get(lists, "deny"), entry);
	return json_built(failed ? NULL : take_ptr(&lists), err);
}

/* E2B's allow list beats its deny list, and ours does not. */
static int check(const struct e2b_egress *egress, struct error *err)
{
	AUTO_ALLOWLIST struct allowlist *list = allowlist_new();
	AUTO_JSON json_t *lists = translate(egress, err);
	char text[HOST_PATTERN_TEXT_SIZE];

	if (!list || !lists)
		return error_sys(err, "cannot hold the list of hosts");
	if (network_settings_read_hosts(json_object_get(lists, "allow"), list, LIST_ALLOW, err) < 0)
		return error_prefix(err, "allowOut");
	if (network_settings_read_hosts(json_object_get(lists, "deny"), list, LIST_DENY, err) < 0)
		return error_prefix(err, "denyOut");
	for (size_t i = 0; i < allowlist_count(list, LIST_ALLOW); i++) {
		const struct host_pattern *entry = allowlist_entry(list, LIST_ALLOW, i);

		if (!allowlist_covers(list, LIST_DENY, entry))
			continue;
		error_set(err, ERROR_UNSUPPORTED,
			  "allowOut: \"%s\" lies in denyOut, which wins here",
			  host_pattern_format(text, entry));
		return error_remedy(err, "list what is allowed, and deny only " ALL_TRAFFIC);
	}
	return 0;
}

int e2b_field_internet(json_t *value, void *member, struct error *err)
{
	bool allowed = false;

	if (field_bool(value, &allowed, err) < 0)
		return -1;
	((struct e2b_egress *)member)->offline |= !allowed;
	return 0;
}

int e2b_field_network(json_t *value, void *member, struct error *err)
{
	static const struct field fields[] = {
		{ "allowOut", field_strings, offsetof(struct e2b_egress, allow) },
		{ "denyOut", field_strings, offsetof(struct e2b_egress, deny) },
		{ "allow_internet_access", e2b_field_internet, 0 },
		{ "allowPublicTraffic", e2b_field_off, 0 },
		{ "dnsServers", e2b_field_off, 0 },
		{ "egressProxy", e2b_field_off, 0 },
		{ "httpsPorts", e2b_field_off, 0 },
		{ "maskRequestHost", e2b_field_off, 0 },
		{ "rules", e2b_field_off, 0 },
		{ 0 },
	};
	struct e2b_egress *egress = member;
	json_t *entry;
	size_t i;

	if (fields_read(value, fields, egress, err) < 0)
		return -1;
	json_array_foreach(egress->deny, i, entry)
		egress->offline |= is_all(entry);
	return check(egress, err);
}

bool e2b_egress_is_default(const struct e2b_egress *egress)
{
	return !egress->offline && !json_array_size(egress->allow) &&
	       !json_array_size(egress->deny);
}

/* An image allows nothing, and nor does an environment that has been removed. */
static int add_template_hosts(const struct call *call, const struct session *session, json_t *allow,
			      struct error *err)
{
	AUTO_JSON json_t *record =
		session_record_show(call->manager, &call->caller, session_id(session), err);
	const char *name = json_text(record, "environment", NULL);
	struct caller owner = { .authority = AUTHORITY_TENANT };

	if (!name)
		return record ? 0 : -1;
	text_copy(owner.tenant, sizeof(owner.tenant), json_text(record, "tenant", ""));

	AUTO_JSON json_t *row = environment_record_find(call->manager, &owner, name, err);
	json_t *network = json_object_get(json_object_get(row, "document"), "network");
	json_t *hosts = json_object_get(network, "allow");

	if (!row)
		return err->code == ERROR_NOT_FOUND ? 0 : -1;
	if (hosts && json_array_extend(allow, hosts) < 0)
		return error_sys(err, "cannot hold the list of hosts");
	return 0;
}

int e2b_egress_apply(const struct call *call, struct session *session,
		     const struct e2b_egress *egress, struct error *err)
{
	AUTO_JSON json_t *lists = translate(egress, err);

	if (!lists || (!egress->offline &&
		       add_template_hosts(call, session, json_object_get(lists, "allow"), err) < 0))
		return -1;

	AUTO_JSON json_t *changed = session_hosts_replace(session, &call->caller, lists, err);
	return changed ? 0 : -1;
}

json_t *e2b_egress_describe(const json_t *record)
{
	const json_t *network = json_object_get(record, "network");
	json_t *allow = json_array(), *deny = json_copy(json_object_get(network, "deny"));
	bool open = false;
	json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(network, "allow"), i, entry) {
		bool all = json_is_string(entry) && is_all(entry);

		json_array_append_new(allow, all ? json_string(ALL_TRAFFIC) : json_incref(entry));
		open |= all;
	}
	if (!open)
		json_array_append_new(deny, json_string(ALL_TRAFFIC));
	return json_pack("{so so*}", "allowOut", allow, "denyOut", deny);
}
