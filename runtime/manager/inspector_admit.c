/* Which of a new session's connections are inspected. Nothing that comes later removes a mark. */
#include "runtime/manager/inspector.h"

#include <openssl/x509.h>

#include "netns/inspector/protocol.h"
#include "runtime/manager/secret_store.h"
#include "runtime/policy/request_scope.h"

bool inspector_is_needed(const struct session *session)
{
	return allowlist_count(session->environment->network, LIST_INSPECTED) > 0;
}

const char *inspector_trust_store(const struct manager *manager)
{
	const char *const usual[] = { "/etc/ssl/certs/ca-certificates.crt",
				      "/etc/pki/tls/certs/ca-bundle.crt",
				      "/etc/ssl/ca-bundle.pem" };
	const char *named =
		manager->config->trust_store ?: getenv(X509_get_default_cert_file_env());

	for (size_t i = 0; !named && i < COUNT_OF(usual); i++)
		if (access(usual[i], R_OK) == 0)
			return usual[i];
	return named ?: X509_get_default_cert_file();
}

static int mark_rules(const struct environment *environment, struct error *err)
{
	const struct request_rules *rules = &environment->request_rules;

	for (size_t i = 0; i < rules->count; i++) {
		struct host_pattern every_port = rules->items[i].host;

		every_port.port = 0;
		if (!request_rule_is_open(&rules->items[i]) &&
		    allowlist_add_pattern(environment->network, LIST_INSPECTED, &every_port, err) <
			    0)
			return -1;
	}
	if (!request_scope_guards_names(rules))
		return 0;
	return allowlist_add(environment->network, LIST_INSPECTED, "0.0.0.0/0", err);
}

static int mark_secret(struct session *session, const char *name, struct error *err)
{
	CLEANUP(secret_store_wipe) struct inspector_secret secret;

	if (secret_store_open(session->manager, session->creator.tenant, name, &secret, err) < 0)
		return -1;
	for (size_t i = 0; i < secret.host_count; i++)
		if (allowlist_add_pattern(session->environment->network, LIST_INSPECTED,
					  &secret.hosts[i], err) < 0)
			return -1;
	return 0;
}

/* Under `*`, a name of the session's own choosing can lead to a server that has rules. */
static void warn_of_any_host(struct session *session)
{
	const struct request_rules *rules = &session->environment->request_rules;
	const struct host_pattern any = { .kind = PATTERN_ANY, .port = 443 };
	bool restricts = false;

	for (size_t i = 0; i < rules->count; i++) {
		if (request_rule_is_open(&rules->items[i]))
			continue;
		if (rules->items[i].host.kind == PATTERN_ANY)
			return;
		restricts = true;
	}
	if (restricts && allowlist_covers(session->environment->network, LIST_ALLOW, &any))
		json_array_append_new(
			session->warnings,
			json_string("the allow entry * lets the session reach a server "
				    "under another name, where no request rule applies"));
}

/* Otherwise the first sign would be a reset connection. */
static void warn_of_addresses(struct session *session)
{
	const struct environment *environment = session->environment;

	for (size_t i = 0; i < allowlist_count(environment->network, LIST_ALLOW); i++) {
		const struct host_pattern *entry =
			allowlist_entry(environment->network, LIST_ALLOW, i);
		char text[HOST_PATTERN_TEXT_SIZE];

		if (entry->kind != PATTERN_NETWORK || entry->udp ||
		    !request_scope_refuses_address(&environment->request_rules, entry))
			continue;
		host_pattern_format(text, entry);
		json_array_append_new(
			session->warnings,
			json_sprintf("%s will be refused, since an address could get round the "
				     "request rules; to exempt it, list it as {host: \"%s\"}",
				     text, text));
		return;
	}
}

int inspector_admit(struct session *session, struct error *err)
{
	json_t *name;
	size_t i;

	json_array_foreach(session->environment->secrets, i, name)
		if (mark_secret(session, json_string_value(name), err) < 0)
			return -1;
	if (mark_rules(session->environment, err) < 0)
		return -1;
	warn_of_any_host(session);
	warn_of_addresses(session);
	if (!inspector_is_needed(session) ||
	    access(inspector_trust_store(session->manager), R_OK) == 0)
		return 0;
	error_set(err, ERROR_UNSUPPORTED,
		  "request rules and secrets need a trust store, and %s cannot be read",
		  inspector_trust_store(session->manager));
	return error_remedy(err,
			    "the operator can install ca-certificates, or set network.trust_store");
}
