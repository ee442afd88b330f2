/* Which HTTP requests a host may be sent: {host, methods, paths}. See docs/request-rules.md. */
#pragma once

#include "runtime/base/fields.h"
#include "runtime/policy/host_pattern.h"

#define REQUEST_RULES_MAX 1000
#define REQUEST_RULES_MAX_HOST_BYTES (32 * 1024) /* as JSON */

/* Stands for a GET that asks to upgrade. A WebSocket carries uploads, so GET does not permit it. */
#define METHOD_WEBSOCKET "WEBSOCKET"

struct request_rule {
	struct host_pattern host;
	json_t *methods; /* in upper case, or NULL for any */
	json_t *paths;   /* normalized patterns, or NULL for any */
};

/* Zeroed, it is empty. */
struct request_rules {
	struct request_rule *items;
	size_t count;
};

/* struct request_rule, zeroed. Clear it even after a failure. */
field_reader field_request_rule;
void request_rule_clear(struct request_rule *rule);

/* With neither methods nor paths, a rule exempts its host from the rules of broader entries. */
static inline bool request_rule_is_open(const struct request_rule *rule)
{
	return !rule->methods && !rule->paths;
}

json_t *request_rule_describe(const struct request_rule *rule);

/* Adds one rule; a duplicate is ignored. */
MUST_CHECK int request_rules_add(struct request_rules *rules, json_t *value, struct error *err);

/* struct request_rules: adds those of a list. */
field_reader field_request_rules;

/* Adds the entries of `network.allow` that are objects. */
MUST_CHECK int request_rules_add_allowed(struct request_rules *rules, const json_t *network,
					 struct error *err);

void request_rules_clear(struct request_rules *rules);

/* What field_request_rules() reads back. */
json_t *request_rules_describe(const struct request_rules *rules);
