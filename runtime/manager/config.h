/* The operator's settings. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct config {
	const char *listen;                    /* ADDRESS:PORT, or NULL */
	const char *tls_certificate, *tls_key; /* paths; both or neither */
	bool allow_plain_tcp;                  /* beyond loopback */

	const char *cgroup_parent; /* or NULL: beneath the manager's own cgroups */
	uid_t first_id;
	unsigned id_ranges;
	uint32_t synthetic_network;
	unsigned synthetic_prefix_length;
	int64_t retention_ms;    /* of events and ended sessions */
	uint64_t events_an_hour; /* for each session, of each kind that it can flood */
};

void config_set_defaults(struct config *config);
