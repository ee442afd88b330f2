#include "runtime/manager/inspector.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/authority.h"
#include "runtime/manager/events.h"
#include "runtime/manager/inspector_process.h"
#include "runtime/manager/secret_store.h"
#include "runtime/manager/session_network.h"
#include "runtime/policy/request_scope.h"

#define LOG_USE_EVERY_MS 60000
#define MAX_USES_BY_HOST 4096

_Static_assert(INSPECTOR_SESSION_SIZE == IDENTIFIER_SIZE, "the inspector holds a whole id");

static void note(struct session *session, enum network_event_type type, const char *host,
		 uint16_t port, const char *reason)
{
	session_network_on_event(session, &(struct network_event){ .type = type,
								   .protocol = "tcp",
								   .host = host,
								   .port = port,
								   .address = "",
								   .reason = reason });
}

/* One that is gone is sent with no hosts: its placeholder is then only text. */
static int send_secret(struct inspector *inspector, const char *name, struct error *err)
{
	CLEANUP(secret_store_wipe) struct inspector_secret secret;
	struct message message = { .type = INSPECTOR_SECRET,
				   .payload = &secret,
				   .length = sizeof(secret) };

	if (secret_store_open(inspector->manager, inspector->tenant, name, &secret, err) < 0 &&
	    err->code != ERROR_NOT_FOUND)
		return -1;
	if (secret.host_count == 0)
		json_object_del(inspector->sent, name);
	else if (json_object_set_new(inspector->sent, name, json_true()) < 0)
		return error_set(err, ERROR_UNAVAILABLE, "out of memory");
	if (inspector_process_send(inspector, &message, err) == 0)
		return 0;
	json_object_del(inspector->sent, name);
	return -1;
}

/* A connection that is open may outlast a secret, and see another of that name set. */
static bool may_need(const struct inspector *inspector, const char *name)
{
	const struct session *session;

	if (inspector->control_fd < 0)
		return false;
	if (json_object_get(inspector->sent, name))
		return true;
	TAILQ_FOREACH(session, &inspector->manager->sessions, entry)
		if (session->environment &&
		    strcmp(session->creator.tenant, inspector->tenant) == 0 &&
		    secret_names_hold(session->environment->secrets, name))
			return true;
	return false;
}

void inspector_refresh_secret(struct manager *manager, const char *tenant, const char *name)
{
	struct inspector *inspector = inspector_process_find(manager, tenant);
	struct error err;

	if (!inspector || !may_need(inspector, name) || send_secret(inspector, name, &err) == 0)
		return;

	/* It must not go on using the old value. */
	log_error(&err);
	inspector_process_kill(inspector);
}

static int send_secrets(struct inspector *inspector, const json_t *names, struct error *err)
{
	json_t *name;
	size_t i;

	json_array_foreach(names, i, name)
		if (!json_object_get(inspector->sent, json_string_value(name)) &&
		    send_secret(inspector, json_string_value(name), err) < 0)
			return -1;
	return 0;
}

static void wipe_key(struct inspector_connection *order)
{
	explicit_bzero(&order->key, sizeof(order->key));
}

static int send_connection(struct inspector *inspector, const struct session *session,
			   const struct network_inspection *inspection, json_t *rules,
			   struct error *err)
{
	CLEANUP(wipe_key) struct inspector_connection order = { .origin.port = inspection->port };
	AUTO_JSON json_t *terms =
		json_pack("{sO sO?}", "rules", rules, "secrets", session->environment->secrets);
	size_t length = json_dumpb(terms, order.terms, sizeof(order.terms) - 1, JSON_COMPACT);
	struct message message = {
		.type = INSPECTOR_CONNECTION,
		.payload = &order,
		.length = offsetof(struct inspector_connection, terms) + length + 1,
		.fds = { inspection->client_fd, inspection->server_fd },
		.fd_count = 2,
	};

	if (length == 0 || length >= sizeof(order.terms))
		return error_set(err, ERROR_INTERNAL, "cannot describe the connection's rules");
	text_copy(order.origin.session, sizeof(order.origin.session), session->id);
	text_copy(order.origin.host, sizeof(order.origin.host), inspection->host);
	if (authority_derive_key(session, &order.key, err) < 0)
		return -1;
	return inspector_process_send(inspector, &message, err);
}

static int hand_over(struct session *session, const struct network_inspection *inspection,
		     struct error *err)
{
	const struct environment *environment = session->environment;
	struct host_pattern destination;

	if (!request_scope_destination(&destination, inspection->host, inspection->port))
		return error_set(err, ERROR_FORBIDDEN, "the host's name is not valid");

	AUTO_JSON json_t *rules =
		request_scope_select(&environment->request_rules, &destination, err);
	struct inspector *inspector =
		rules ? inspector_process_ensure(session->manager, session->creator.tenant, err)
		      : NULL;
	if (!inspector || send_secrets(inspector, environment->secrets, err) < 0)
		return -1;
	return send_connection(inspector, session, inspection, rules, err);
}

/* The sockets are never taken: the inspector has its own copies, or the connection ends. */
void inspector_on_connection(void *owner, struct network_inspection *inspection)
{
	struct error err;

	if (hand_over(owner, inspection, &err) < 0)
		note(owner, err.code == ERROR_FORBIDDEN ? NETWORK_REFUSED : NETWORK_FAILED,
		     inspection->host, inspection->port, err.message);
}

/* Under a wildcard a session can make up hosts without end. Past a bound, they count as one. */
static bool is_new_use(struct inspector *inspector, const struct inspector_report *report)
{
	const struct inspector_origin *origin = &report->origin;
	char key[sizeof(*report) + 16];

	if (clock_monotonic_ms() - inspector->uses_ms >= LOG_USE_EVERY_MS) {
		inspector->uses_ms = clock_monotonic_ms();
		json_object_clear(inspector->uses);
	}
	if (json_object_size(inspector->uses) < MAX_USES_BY_HOST)
		snprintf(key, sizeof(key), "%s %s %s:%u", origin->session, report->text,
			 origin->host, origin->port);
	else
		snprintf(key, sizeof(key), "%s %s", origin->session, report->text);
	if (json_object_get(inspector->uses, key))
		return false;
	json_object_set_new(inspector->uses, key, json_true());
	return true;
}

void inspector_on_report(struct inspector *inspector, enum inspector_message_type type,
			 const struct inspector_report *report)
{
	const struct inspector_origin *origin = &report->origin;
	struct session *session = session_by_id(inspector->manager, origin->session);

	if (!session || !session->link || strcmp(session->creator.tenant, inspector->tenant) != 0)
		return;
	if (type != INSPECTOR_USED)
		note(session, type == INSPECTOR_REFUSED ? NETWORK_REFUSED : NETWORK_FAILED,
		     origin->host, origin->port, report->text);
	else if (secret_names_hold(session->environment->secrets, report->text) &&
		 is_new_use(inspector, report))
		events_note(session, NULL, "secret.used",
			    json_pack("{ss ss si}", "name", report->text, "host", origin->host,
				      "port", origin->port));
}
