#include "runtime/manager/session_lifetime.h"

#include <sys/param.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/events.h"
#include "runtime/manager/session_record.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/tenant_state.h"

static int64_t idle_deadline(const struct session *session)
{
	const struct lifetime *life = &session->lifetime;

	return life->idle_ms && !life->users && !session->paused ? life->idle_since + life->idle_ms
								 : 0;
}

static void schedule(struct session *session)
{
	int64_t expiry = session->lifetime.expires_at, idle = idle_deadline(session);
	int64_t next = !expiry || (idle && idle < expiry) ? idle : expiry;

	if (next && session->state == SESSION_RUNNING)
		wakeup_after(&session->lifetime.due, next - clock_wall_ms());
	else
		wakeup_stop(&session->lifetime.due);
}

static void on_due(void *context)
{
	struct session *session = context;
	int64_t expiry = session->lifetime.expires_at, idle = idle_deadline(session);
	int64_t now = clock_wall_ms();

	if (expiry && expiry <= now && (!idle || expiry <= idle))
		session_end(session, NULL, END_TTL);
	else if (idle && idle <= now)
		session_end(session, NULL, END_IDLE);
	else
		schedule(session);
}

void session_lifetime_start(struct session *session)
{
	if (!session->lifetime.idle_since)
		session->lifetime.idle_since = clock_wall_ms();
	wakeup_init(&session->lifetime.due, session->manager->base, on_due, session);
	schedule(session);
}

static void note_activity(struct session *session)
{
	struct lifetime *life = &session->lifetime;
	struct error err;

	if (session->state != SESSION_RUNNING)
		return;
	life->idle_since = clock_wall_ms();
	if (life->idle_ms &&
	    database_run(session->manager->database, &err,
			 "UPDATE sessions SET idle_since = nullif(?, 0) WHERE id = ?",
			 AS_WHOLE(life->users ? 0 : life->idle_since), AS_TEXT(session->id)) < 0)
		log_error(&err);
	schedule(session);
}

void session_use_begin(struct session *session)
{
	if (session->lifetime.users++ == 0)
		note_activity(session);
}

void session_use_end(struct session *session)
{
	if (--session->lifetime.users == 0)
		note_activity(session);
}

static int check_bounds(const struct lifetime *wanted, struct error *err)
{
	char text[CLOCK_TEXT_SIZE];

	if (wanted->latest_expiry &&
	    (!wanted->expires_at || wanted->expires_at > wanted->latest_expiry))
		error_set(err, ERROR_FORBIDDEN, "ttl: this session must end by %s",
			  clock_format(text, wanted->latest_expiry));
	else if (wanted->longest_idle_ms &&
		 (!wanted->idle_ms || wanted->idle_ms > wanted->longest_idle_ms))
		error_set(err, ERROR_FORBIDDEN, "idle_timeout: this session's can be at most %s",
			  units_format_duration(text, wanted->longest_idle_ms));
	else
		return 0;
	return error_remedy(err, "a locked environment or the tenant's max_ttl sets that; "
				 "ask for less, or create another session");
}

/* The tenant's max_ttl may have been lowered since the session began. Shortening is always fine. */
static int apply_max_ttl(const struct session *session, struct lifetime *wanted, struct error *err)
{
	const struct tenant *tenant = tenant_find(session->manager, session->creator.tenant, err);
	int64_t current = session->lifetime.expires_at;

	if (!tenant)
		return -1;
	if (!tenant->settings.max_ttl_ms || wanted->expires_at == current ||
	    (wanted->expires_at && (!current || wanted->expires_at < current)))
		return 0;

	AUTO_JSON json_t *row =
		database_row(session->manager->database, err,
			     "SELECT created_at + ? AS latest FROM sessions WHERE id = ?",
			     AS_WHOLE(tenant->settings.max_ttl_ms), AS_TEXT(session->id));
	int64_t latest = MAX(json_whole(row, "latest"), current);

	if (!wanted->latest_expiry || latest < wanted->latest_expiry)
		wanted->latest_expiry = latest;
	return row ? 0 : -1;
}

struct change {
	struct session *session;
	const struct caller *caller;

	/* Of an extension. `ttl` is NULL if it stays. */
	int64_t expires_at;
	json_t *ttl, *idle;
};

static int write_extension(void *context, struct error *err)
{
	const struct change *change = context;
	struct session *session = change->session;

	if (database_run(
		    session->manager->database, err,
		    "UPDATE sessions SET expires_at = nullif(?1, 0), settings = json_set(settings,"
		    " '$.idle_timeout', json(?2), '$.ttl', json(coalesce(?3, settings -> 'ttl')))"
		    " WHERE id = ?4",
		    AS_WHOLE(change->expires_at), AS_JSON(change->idle), AS_JSON(change->ttl),
		    AS_TEXT(session->id)) < 0)
		return -1;
	return events_record(session, change->caller, "session.extended",
			     json_pack("{so sO}", "expires_at", json_from_time(change->expires_at),
				       "idle_timeout", change->idle),
			     err);
}

int session_extend(struct session *session, const struct caller *caller, json_t *changes,
		   struct error *err)
{
	static const struct field fields[] = {
		{ "ttl", field_duration, 0 },
		{ "idle_timeout", field_duration, sizeof(int64_t) },
		{ 0 },
	};
	struct lifetime *life = &session->lifetime, wanted = *life;
	int64_t asked[] = { -1, life->idle_ms };

	if (session_check_alive(session, err) < 0 || fields_read(changes, fields, asked, err) < 0)
		return -1;
	if (asked[0] >= 0)
		wanted.expires_at = asked[0] ? clock_wall_ms() + asked[0] : 0;
	wanted.idle_ms = asked[1];

	AUTO_JSON json_t *idle = json_from_duration(wanted.idle_ms);
	AUTO_JSON json_t *ttl = asked[0] >= 0 ? json_from_duration(asked[0]) : NULL;
	struct change change = { session, caller, wanted.expires_at, ttl, idle };
	if (apply_max_ttl(session, &wanted, err) < 0 || check_bounds(&wanted, err) < 0 ||
	    session_record_together(session, write_extension, &change, err) < 0)
		return -1;
	life->expires_at = wanted.expires_at;
	life->idle_ms = wanted.idle_ms;
	note_activity(session);
	return 0;
}

static int write_pause(void *context, struct error *err)
{
	const struct change *change = context;
	struct session *session = change->session;

	if (database_run(session->manager->database, err,
			 "UPDATE sessions SET state = ? WHERE id = ?",
			 AS_TEXT(session->paused ? "paused" : "running"), AS_TEXT(session->id)) < 0)
		return -1;
	return events_record(session, change->caller,
			     session->paused ? "session.paused" : "session.resumed", json_object(),
			     err);
}

int session_pause(struct session *session, const struct caller *caller, bool paused,
		  struct error *err)
{
	struct change change = { .session = session, .caller = caller };
	struct error second;

	if (session_check_alive(session, err) < 0)
		return -1;
	if (session->in_snapshot)
		return error_set(err, ERROR_CONFLICT, "a snapshot of session %s is being taken",
				 session->id);
	if (session->paused == paused)
		return 0;

	/* After a crash between the two, the next manager makes the freezer agree with the record.
	 */
	if (cgroup_freeze(&session->cgroup, paused, err) < 0)
		return -1;
	session->paused = paused;
	if (session_record_together(session, write_pause, &change, err) < 0) {
		if (cgroup_freeze(&session->cgroup, !paused, &second) < 0)
			log_error(&second);
		else
			session->paused = !paused;
		return -1;
	}
	note_activity(session);
	return 0;
}
