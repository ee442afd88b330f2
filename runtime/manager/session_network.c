#include "runtime/manager/session_network.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/approval.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec_outcome.h"
#include "runtime/manager/inspector.h"
#include "runtime/manager/schema.h"
#include "runtime/manager/tool_fetch.h"

#define HOUR_MS 3600000
#define OMISSION_REPORT_MS 5000

static const char *const steps[] = {
	/* The synthetic address of each listed name that a session has looked up. */
	"CREATE TABLE session_names ("
	"  session TEXT NOT NULL,"
	"  name TEXT NOT NULL,"
	"  address INTEGER NOT NULL,"
	"  PRIMARY KEY (session, name)) WITHOUT ROWID;"
	"CREATE TRIGGER forget_names AFTER UPDATE OF ended_at ON sessions BEGIN"
	"  DELETE FROM session_names WHERE session = OLD.id;"
	"END",
	/* What has been counted against an egress budget. */
	"CREATE TABLE session_egress (session TEXT PRIMARY KEY, sent INTEGER NOT NULL) WITHOUT "
	"ROWID;"
	"CREATE TRIGGER forget_egress AFTER UPDATE OF ended_at ON sessions BEGIN"
	"  DELETE FROM session_egress WHERE session = OLD.id;"
	"END",
	NULL,
};

const struct schema schema_names = { "names", steps };

/* Connections and refusals have a budget each, so a flood of one cannot hide the other. */
static const struct {
	const char *name;
	enum flood_kind kind;
} types[] = {
	[NETWORK_ALLOWED] = { "net.allowed", FLOOD_CONNECTIONS },
	[NETWORK_CLOSED] = { "net.closed", FLOOD_CONNECTIONS },
	[NETWORK_FAILED] = { "net.failed", FLOOD_CONNECTIONS },
	[NETWORK_REFUSED] = { "net.refused", FLOOD_REFUSALS },
	[NETWORK_OMITTED] = { .name = "net.omitted" },
};

static void report_omissions(void *context)
{
	struct session *session = context;
	json_int_t count = session->flood.omitted;
	struct error err;

	if (count == 0)
		return;
	if (events_record(session, NULL, "net.omitted", json_pack("{sI}", "count", count), &err) <
	    0)
		log_error(&err);
	else
		session->flood.omitted = 0;
}

static void omit(struct session *session, uint64_t count)
{
	session->flood.omitted += count;
	if (!wakeup_is_armed(&session->flood.report))
		wakeup_after(&session->flood.report, OMISSION_REPORT_MS);
}

bool session_network_may_store(struct session *session, enum flood_kind kind)
{
	struct flood_meter *flood = &session->flood;
	int64_t now = clock_monotonic_ms();

	if (now - flood->hour_start >= HOUR_MS) {
		flood->hour_start = now;
		memset(flood->stored, 0, sizeof(flood->stored));
	}
	return flood->stored[kind]++ < session->manager->config->events_an_hour;
}

static json_t *describe(const struct network_event *event)
{
	json_t *details = json_pack("{ss si ss ss* ss*}", "host", event->host, "port", event->port,
				    "protocol", event->protocol, "address",
				    *event->address ? event->address : NULL, "reason",
				    *event->reason ? event->reason : NULL);

	if (event->type == NETWORK_CLOSED) {
		json_object_set_new(details, "bytes_sent", json_integer(event->bytes_sent));
		json_object_set_new(details, "bytes_received", json_integer(event->bytes_received));
	}
	return details;
}

void session_network_on_event(void *owner, const struct network_event *event)
{
	struct session *session = owner;
	struct error ignored;

	metrics_count(session->manager, METRIC_NETWORK_EVENTS, types[event->type].name);
	if (event->type == NETWORK_OMITTED) {
		omit(session, event->count);
		return;
	}
	exec_outcome_note_network(session, event);
	tool_fetch_note_network(session, event);
	if (!session_network_may_store(session, types[event->type].kind) ||
	    events_record(session, NULL, types[event->type].name, describe(event), &ignored) < 0)
		omit(session, 1);
}

static void on_name(void *owner, const char *name, uint32_t address)
{
	const struct session *session = owner;
	struct error err;

	if (!session->transient &&
	    database_run(session->manager->database, &err,
			 "INSERT OR REPLACE INTO session_names VALUES (?, ?, ?)",
			 AS_TEXT(session->id), AS_TEXT(name), AS_WHOLE(address)) < 0)
		log_error(&err);
}

static void on_ask(void *session, const char *host, uint16_t port)
{
	approval_request(session, host, port);
}

static void on_egress(void *owner, uint64_t sent)
{
	struct session *session = owner;
	json_int_t limit = session->environment->budget.egress;
	struct error err;

	if (!session->transient &&
	    database_run(session->manager->database, &err,
			 "INSERT OR REPLACE INTO session_egress VALUES (?, ?)",
			 AS_TEXT(session->id), AS_WHOLE(sent)) < 0)
		log_error(&err);
	if (sent < (uint64_t)limit)
		return;
	events_note(session, NULL, "budget.spent",
		    json_pack("{ss sI}", "budget", "egress", "limit", limit));
	approval_withdraw_all(session);
}

uint64_t session_network_egress(const struct session *session)
{
	return session->link ? network_link_egress(session->link) : 0;
}

static int restore_egress(const struct session *session, uint64_t *sent, struct error *err)
{
	AUTO_JSON json_t *row = database_row(session->manager->database, err,
					     "SELECT sent FROM session_egress WHERE session = ?",
					     AS_TEXT(session->id));

	*sent = json_whole(row, "sent");
	return row ? 0 : -1;
}

static int restore_names(struct session *session, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		session->manager->database, err,
		"SELECT name, address FROM session_names WHERE session = ?", AS_TEXT(session->id));
	json_t *row;
	size_t i;

	/* A name that is lost, as when the operator changes the range, gets a new address. */
	json_array_foreach(rows, i, row)
		if (network_restore_name(session->link, json_text(row, "name", ""),
					 json_whole(row, "address"), err) < 0)
			log_line("session %s: %s", session->id, err->message);
	return rows ? 0 : -1;
}

int session_network_attach(struct session *session, int netns_fd, uint32_t address,
			   struct error *err)
{
	struct network_link_options options = { .netns_fd = netns_fd,
						.policy = session->environment->network,
						.owner = session,
						.address = address,
						.egress_budget =
							session->environment->budget.egress };

	if (address && restore_egress(session, &options.egress_sent, err) < 0)
		return -1;
	session->flood.hour_start = clock_monotonic_ms();
	wakeup_init(&session->flood.report, session->manager->base, report_omissions, session);
	session->link = network_attach(session->manager->network, &options, err);
	if (!session->link)
		return -1;
	return address ? restore_names(session, err) : 0;
}

void session_network_detach(struct session *session)
{
	if (!session->link)
		return;
	approval_withdraw_all(session);
	network_detach(take_ptr(&session->link));
	wakeup_stop(&session->flood.report);
	report_omissions(session);
}

struct network *session_network_start(struct manager *manager, struct error *err)
{
	const struct network_options options = {
		.gateway_id = manager->gateway_ids.first,
		.synthetic_network = manager->config->synthetic_network,
		.synthetic_prefix_length = manager->config->synthetic_prefix_length,
		.proxy = &manager->config->proxy,
		.on_event = session_network_on_event,
		.on_name = on_name,
		.on_ask = on_ask,
		.on_egress = on_egress,
		.on_inspect = inspector_on_connection,
	};

	return network_start(manager->base, &options, err);
}
