/* The operator's settings. docs/configuration.md describes the file. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "runtime/manager/tenant_settings.h"
#include "runtime/policy/limits.h"
#include "runtime/policy/proxy_settings.h"
#include "runtime/policy/registry_settings.h"

/* Strings and lists are borrowed from `document`. */
struct config {
	json_t *document; /* or NULL */

	const char *listen;                    /* ADDRESS:PORT, or NULL */
	const char *tls_certificate, *tls_key; /* paths; both or neither */
	bool allow_plain_tcp;                  /* beyond loopback */
	int64_t client_timeout_ms;             /* 0 for the front's default */
	uint64_t max_connections;              /* likewise */

	const char *node_name;   /* or NULL */
	const char *node_report; /* ADDRESS:PORT, or NULL */
	json_t *declared;        /* a list of absolute paths, or NULL */

	const char *cgroup_parent; /* or NULL: beneath the manager's own cgroups */
	uid_t first_id;
	unsigned id_ranges;
	uint32_t synthetic_network;
	unsigned synthetic_prefix_length;
	struct proxy_settings proxy;
	struct registry_settings registries;
	const char *trust_store;      /* a PEM file, or NULL for the host's */
	const char *secrets_key_file; /* or NULL */
	struct amounts capacity;

	int64_t retention_ms;         /* of events and ended sessions */
	uint64_t events_an_hour;      /* for each session, of each kind that it can flood */
	uint64_t event_bytes_an_hour; /* likewise, of those that are not of the network */

	json_t *default_limits; /* or NULL */
	struct tenant_settings tenant_defaults;
};

void config_set_defaults(struct config *config);

/* Reads the file over what is there. */
MUST_CHECK int config_load(struct config *config, const char *path, struct error *err);
void config_release(struct config *config);

/* Borrows `name`, once it is found fit for a node. */
MUST_CHECK int config_set_node_name(struct config *config, const char *name, struct error *err);

/* The capacity, with no more sessions than there are ranges of ids for. */
struct amounts config_capacity(const struct config *config);
