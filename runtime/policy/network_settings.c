#include "runtime/policy/network_settings.h"

#include "runtime/policy/mock.h"
#include "runtime/policy/preset.h"
#include "runtime/policy/request_rule.h"

#define SHORTEST_ASK_MS 1000
#define LONGEST_ASK_MS 3600000

static const char *const side_keys[LIST_SIDE_COUNT] = {
	[LIST_ALLOW] = "allow", [LIST_DENY] = "deny",       [LIST_CEILING] = "ceiling",
	[LIST_LOCK] = "lock",   [LIST_REVOKED] = "revoked", [LIST_INSPECTED] = "inspected",
};

static bool is_rule(const json_t *entry)
{
	return json_object_get(entry, "host") || json_object_get(entry, "methods") ||
	       json_object_get(entry, "paths");
}

/* The rule itself is kept outside the list: see request_rules_add_allowed(). */
static int allow_host_of_rule(json_t *entry, struct allowlist *list, struct error *err)
{
	CLEANUP(request_rule_clear) struct request_rule rule = { 0 };

	if (field_request_rule(entry, &rule, err) < 0)
		return -1;
	return allowlist_add_pattern(list, LIST_ALLOW, &rule.host, err);
}

static int read_host(json_t *entry, struct allowlist *list, enum list_side side, struct error *err)
{
	const char *text = "";

	if (side == LIST_ALLOW && is_rule(entry))
		return allow_host_of_rule(entry, list, err);
	if (is_rule(entry)) {
		error_set(err, ERROR_INVALID, "only an allow entry can have methods or paths");
		return error_remedy(err, "list the requests that the host may be sent");
	}
	if (field_string(entry, &text, err) < 0)
		return json_is_object(entry) ? error_remedy(err, "write HOST:PORT with no space")
					     : -1;
	return preset_is_named(text) ? preset_add(list, side, text, err)
				     : allowlist_add(list, side, text, err);
}

int network_settings_read_hosts(json_t *value, struct allowlist *list, enum list_side side,
				struct error *err)
{
	json_t *entry;
	size_t index;

	if (!json_is_array(value)) {
		error_set(err, ERROR_INVALID, "expected a list of hosts");
		return error_remedy(err, "put even one host in brackets: [\"api.example.com\"]");
	}
	if (allowlist_recall(list, side, value))
		return 0;
	json_array_foreach(value, index, entry)
		if (read_host(entry, list, side, err) < 0)
			return json_array_size(value) > 1 ? error_prefix(err, "item %zu", index + 1)
							  : -1;
	allowlist_remember(list, side);
	return 0;
}

static int read_allow(json_t *value, void *list, struct error *err)
{
	return network_settings_read_hosts(value, list, LIST_ALLOW, err);
}

static int read_deny(json_t *value, void *list, struct error *err)
{
	return network_settings_read_hosts(value, list, LIST_DENY, err);
}

static int read_unlisted(json_t *value, void *list, struct error *err)
{
	static const char *const choices[] = { "refuse", "ask", NULL };
	int choice = field_choice(value, choices, err);
	struct asking asking = allowlist_asking(list);

	asking.on = choice == 1;
	allowlist_set_asking(list, asking);
	return choice < 0 ? -1 : 0;
}

static int read_ask_timeout(json_t *value, void *list, struct error *err)
{
	struct asking asking = allowlist_asking(list);

	if (field_duration(value, &asking.timeout_ms, err) < 0)
		return -1;
	if (asking.timeout_ms < SHORTEST_ASK_MS || asking.timeout_ms > LONGEST_ASK_MS ||
	    asking.timeout_ms % 1000)
		return error_set(err, ERROR_INVALID, "expected whole seconds, from 1s to 1h");
	allowlist_set_asking(list, asking);
	return 0;
}

static int read_managers_side(json_t *hosts, struct allowlist *list, enum list_side side,
			      struct error *err)
{
	if ((side == LIST_CEILING || side == LIST_LOCK) &&
	    allowlist_set_bound(list, side, NULL, NULL, err) < 0)
		return -1;
	return network_settings_read_hosts(hosts, list, side, err);
}

int field_network(json_t *value, void *member, struct error *err)
{
	static const struct field written[] = {
		{ "allow", read_allow, 0 },
		{ "deny", read_deny, 0 },
		{ "unlisted", read_unlisted, 0 },
		{ "ask_timeout", read_ask_timeout, 0 },
		{ 0 },
	};
	struct allowlist *list = *(struct allowlist **)member;

	if (!json_is_object(value))
		return fields_read(value, written, list, err);

	/* The manager's keys stay out of the table, so that no error offers one as the nearest. */
	AUTO_JSON json_t *rest = json_built(json_copy(value), err);
	if (!rest)
		return -1;
	for (int side = LIST_CEILING; side < LIST_SIDE_COUNT; side++) {
		json_t *hosts = json_object_get(value, side_keys[side]);

		if (hosts && read_managers_side(hosts, list, side, err) < 0)
			return error_prefix(err, "%s", side_keys[side]);
		json_object_del(rest, side_keys[side]);
	}
	if (mock_add_all(list, json_object_get(value, "mocks"), err) < 0)
		return error_prefix(err, "mocks");
	json_object_del(rest, "mocks");
	return fields_read(rest, written, list, err);
}

int network_settings_refuse_bounds(const json_t *network, struct error *err)
{
	if (json_object_get(network, "mocks")) {
		error_set(err, ERROR_INVALID, "network: mocks: only the manager sets this");
		return error_remedy(err, "add them to a running session, with `sessionctl mock`");
	}
	for (int side = LIST_CEILING; side < LIST_SIDE_COUNT; side++)
		if (json_object_get(network, side_keys[side])) {
			error_set(err, ERROR_INVALID, "network: %s: only the manager sets this",
				  side_keys[side]);
			return error_remedy(err, "remove it");
		}
	return 0;
}

json_t *network_settings_describe(const struct allowlist *list)
{
	AUTO_JSON json_t *network = json_object();
	struct asking asking = allowlist_asking(list);

	for (int side = 0; side < LIST_SIDE_COUNT; side++)
		if ((side < LIST_CEILING || allowlist_has_bound(list, side) ||
		     allowlist_count(list, side) > 0) &&
		    json_object_set_new(network, side_keys[side], allowlist_describe(list, side)) <
			    0)
			return NULL;
	if (json_object_set_new(network, "unlisted", json_string(asking.on ? "ask" : "refuse")) < 0)
		return NULL;
	if ((asking.on || asking.timeout_ms != ASKING_DEFAULT_TIMEOUT_MS) &&
	    json_object_set_new(network, "ask_timeout", json_integer(asking.timeout_ms / 1000)) < 0)
		return NULL;
	if (allowlist_mocks(list) &&
	    json_object_set_new(network, "mocks", json_copy(allowlist_mocks(list))) < 0)
		return NULL;
	return take_ptr(&network);
}
