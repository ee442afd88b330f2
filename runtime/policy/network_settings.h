/* The `network` key of an environment. */
#pragma once

#include "runtime/base/fields.h"
#include "runtime/policy/allowlist.h"

/* struct allowlist *, which exists already: {allow, deny, unlisted, ask_timeout}, and more. */
field_reader field_network;

/* Adds the entries of the list `value`, and the hosts of the presets in it. */
MUST_CHECK int network_settings_read_hosts(json_t *value, struct allowlist *list,
					   enum list_side side, struct error *err);

/* Refuses the manager's keys, such as `ceiling` and `lock`, in a `network` that a caller wrote. */
MUST_CHECK int network_settings_refuse_bounds(const json_t *network, struct error *err);

/* What field_network() reads back. A bound that is not in force is left out. */
json_t *network_settings_describe(const struct allowlist *list);
