/*
 * Which rules govern a connection: those of the narrowest host entry that covers it, on every
 * port. The allow list has no say, so nothing that is added to it can lift a rule.
 */
#pragma once

#include "runtime/policy/request_rule.h"

/* The name or dotted address that a connection was made to. False if it is neither. */
MUST_CHECK bool request_scope_destination(struct host_pattern *out, const char *host,
					  uint16_t port);

/* Whether a name has rules, which a connection to its server's address would get round. */
bool request_scope_guards_names(const struct request_rules *rules);

/* Whether connections to `address`, or to that network, are refused for want of a rule. */
bool request_scope_refuses_address(const struct request_rules *rules,
				   const struct host_pattern *address);

/*
 * Returns the list of rules of which one must permit each request to `destination`, or JSON null
 * if anything may be sent. Fails with ERROR_FORBIDDEN if nothing may.
 */
json_t *request_scope_select(const struct request_rules *rules,
			     const struct host_pattern *destination, struct error *err);

/* Whether `rule`, if it were added to `rules`, would permit nothing that they refuse. */
bool request_scope_within(const struct request_rules *rules, const struct request_rule *rule);
