#include "runtime/policy/request_scope.h"

#include <arpa/inet.h>
#include <string.h>

#include "runtime/policy/request_path.h"

bool request_scope_destination(struct host_pattern *out, const char *host, uint16_t port)
{
	struct in_addr address;

	*out = (struct host_pattern){ .kind = PATTERN_NAME, .port = port };
	if (inet_pton(AF_INET, host, &address) != 1)
		return host_name_normalize(out->name, host, strlen(host));
	out->kind = PATTERN_NETWORK;
	out->address = ntohl(address.s_addr);
	out->prefix_length = 32;
	return true;
}

bool request_scope_guards_names(const struct request_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->items[i].host.kind != PATTERN_NETWORK &&
		    !request_rule_is_open(&rules->items[i]))
			return true;
	return false;
}

/* The entries that cover one host are nested, so one of them is the narrowest. */
static const struct host_pattern *narrowest(const struct request_rules *rules,
					    const struct host_pattern *host)
{
	/* The rules of `*` must not stand in, at a server's address, for those of its name. */
	bool needs_address = host->kind == PATTERN_NETWORK;
	const struct host_pattern *best = NULL;

	for (size_t i = 0; i < rules->count; i++) {
		const struct host_pattern *entry = &rules->items[i].host;

		if ((!needs_address || entry->kind == PATTERN_NETWORK) &&
		    host_extent_covers(entry, host) && (!best || host_extent_covers(best, entry)))
			best = entry;
	}
	return best;
}

bool request_scope_refuses_address(const struct request_rules *rules,
				   const struct host_pattern *address)
{
	return request_scope_guards_names(rules) && !narrowest(rules, address);
}

static bool applies(const struct request_rule *rule, const struct host_pattern *entry,
		    uint16_t port)
{
	return host_extent_equals(&rule->host, entry) &&
	       (!rule->host.port || rule->host.port == port);
}

/* A host whose only rules are open has nothing to protect on its other ports, unless above it. */
static bool is_restricted(const struct request_rules *rules, const struct host_pattern *host)
{
	for (size_t i = 0; i < rules->count; i++)
		if (!request_rule_is_open(&rules->items[i]) &&
		    host_extent_covers(&rules->items[i].host, host))
			return true;
	return host->kind == PATTERN_NETWORK && request_scope_guards_names(rules);
}

json_t *request_scope_select(const struct request_rules *rules,
			     const struct host_pattern *destination, struct error *err)
{
	const struct host_pattern *entry = narrowest(rules, destination);
	AUTO_JSON json_t *selected = json_array();

	if (!is_restricted(rules, destination))
		return json_null();
	for (size_t i = 0; entry && i < rules->count; i++) {
		if (!applies(&rules->items[i], entry, destination->port))
			continue;
		if (request_rule_is_open(&rules->items[i]))
			return json_null();
		if (json_array_append_new(selected, request_rule_describe(&rules->items[i])) < 0)
			return json_built(NULL, err);
	}
	if (json_array_size(selected) > 0)
		return take_ptr(&selected);
	error_set(err, ERROR_FORBIDDEN, "%s",
		  entry ? "this host's request rules are for other ports"
			: "a connection by address could get round this session's request rules, "
			  "so the address needs a rule of its own");
	return NULL;
}

static bool is_same_text(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static bool list_covers(const json_t *outer, const json_t *inner,
			bool (*covers)(const char *outer, const char *inner))
{
	json_t *wanted, *offered;
	size_t i, j;

	if (!outer || !inner)
		return !outer;
	json_array_foreach(inner, i, wanted) {
		json_array_foreach(outer, j, offered)
			if (covers(json_string_value(offered), json_string_value(wanted)))
				break;
		if (j == json_array_size(outer))
			return false;
	}
	return true;
}

bool request_scope_within(const struct request_rules *rules, const struct request_rule *rule)
{
	const struct host_pattern *entry = narrowest(rules, &rule->host);

	if (!is_restricted(rules, &rule->host))
		return true;
	for (size_t i = 0; entry && i < rules->count; i++) {
		const struct request_rule *outer = &rules->items[i];

		if (applies(outer, entry, rule->host.port) &&
		    list_covers(outer->methods, rule->methods, is_same_text) &&
		    list_covers(outer->paths, rule->paths, request_path_covers))
			return true;
	}
	return false;
}
