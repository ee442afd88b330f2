/* What `wrap` keeps of its first settings' hosts, to explain refusals and to change the lists. */
#pragma once

#include "runtime/base/json.h"

/* Each may be NULL. */
struct wrap_hosts {
	json_t *added;   /* by --allow */
	json_t *denied;  /* for as long as the session lasts */
	json_t *reasons; /* deniedDomainReasons */
};

void wrap_hosts_clear(struct wrap_hosts *hosts);

/* Gives a `refusal`, which has `host`, `port` and `reason`, the settings' own reason for it. */
void wrap_hosts_explain(const struct wrap_hosts *hosts, json_t *refusal);

/* The body of the request that puts `network`, a later {allow, deny}, in force. */
json_t *wrap_hosts_replacement(const struct wrap_hosts *hosts, const json_t *network,
			       struct error *err);
