#include "runtime/manager/session_adopt.h"

#include <arpa/inet.h>
#include <fcntl.h>

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/exec_background.h"
#include "runtime/manager/init_link.h"
#include "runtime/manager/session_end.h"
#include "runtime/manager/session_network.h"

/* Init first hands back the socket of each background command. */
static void hear_init(void *context)
{
	struct session *session = context;
	struct init_news news;
	int heard = init_link_hear(session, &news);

	if (heard > 0 && news.type == INIT_HELD) {
		exec_background_reconnect(session, news.exec_id, take_fd(&news.fd));
	} else if (heard != 0) {
		wakeup_stop(&session->hearing_init);
		exec_background_conclude_lost(session);
	}
	close_fd(&news.fd);
}

static int restore_settings(struct session *session, json_t *settings, struct error *err)
{
	/* Only the variables' names are stored. Init has their values. */
	json_object_del(settings, "env");
	session->environment = environment_parse(settings, err);
	return session->environment ? 0 : -1;
}

/* Its sandbox has the files already, so a record that cannot be read is no reason to end it. */
static void restore_image(struct session *session, const char *digest)
{
	struct error err;

	if (*digest && image_catalog_choose(session->manager, &session->creator, digest,
					    &session->image, &err) < 0)
		log_line("session %s: %s", session->id, err.message);
	text_copy(session->image.digest, sizeof(session->image.digest), digest);
}

static int restore_network(struct session *session, const char *address, struct error *err)
{
	AUTO_CLOSE int netns_fd = init_link_open_proc(session, "ns/net", O_RDONLY, err);
	struct in_addr parsed;

	if (netns_fd < 0)
		return -1;
	if (inet_pton(AF_INET, address, &parsed) != 1)
		return error_set(err, ERROR_INTERNAL, "its stored address is not valid");
	return session_network_attach(session, netns_fd, ntohl(parsed.s_addr), err);
}

static int restore_lifetime(struct session *session, const json_t *row, struct error *err)
{
	session->lifetime = (struct lifetime){
		.expires_at = json_whole(row, "expires_ms"),
		.latest_expiry = json_whole(row, "latest_expiry"),
		.idle_ms = session->environment->idle_timeout_ms,
		.longest_idle_ms = json_whole(row, "longest_idle"),
		.idle_since = json_whole(row, "idle_since"),
		.users = session->lifetime.users,
	};
	if (!session->cgroup.paths[CGROUP_FREEZER])
		return 0;
	return cgroup_freeze(&session->cgroup, strcmp(json_text(row, "state", ""), "paused") == 0,
			     err);
}

static int resume(struct session *session, json_t *row, struct error *err)
{
	session->first_id = json_whole(row, "first_uid");
	wakeup_init(&session->hearing_init, session->manager->base, hear_init, session);
	if (session_keep_ids(session, err) < 0 ||
	    restore_settings(session, json_object_get(row, "settings"), err) < 0 ||
	    restore_lifetime(session, row, err) < 0 ||
	    restore_network(session, json_text(row, "address", ""), err) < 0 ||
	    session_watch_process(session, err) < 0 ||
	    wakeup_when_ready(&session->hearing_init, session->control_fd, EV_READ, err) < 0)
		return -1;
	session->paused = strcmp(json_text(row, "state", ""), "paused") == 0;
	session_enter_phase(session, SESSION_RUNNING);
	session_lifetime_start(session);
	session_budget_start(session, json_object_get(row, "spending"));
	events_note(session, NULL, "session.adopted", json_object());
	return 0;
}

/* The last manager may have died after it ended a session for a deadline, and before it said so. */
static const char *why_gone(const json_t *row)
{
	int64_t now = clock_wall_ms(), expiry = json_whole(row, "expires_ms");
	int64_t idle_since = json_whole(row, "idle_since");
	double idle_s = json_number_value(
		json_object_get(json_object_get(row, "settings"), "idle_timeout"));

	if (expiry && expiry <= now)
		return END_TTL;
	if (idle_since && idle_s > 0 && now - idle_since >= idle_s * 1000 &&
	    strcmp(json_text(row, "state", ""), "running") == 0)
		return END_IDLE;
	return END_MANAGER_DIED;
}

/* Returns NULL if the session goes on, and else why it ends. */
static const char *take_up(struct session *session, json_t *row)
{
	struct error err, ignored;

	if (strcmp(json_text(row, "boot_id", ""), session->manager->boot_id) != 0)
		return END_HOST_RESTARTED;
	if (cgroup_from_json(&session->cgroup, json_object_get(row, "cgroup"), &err) == 0 &&
	    init_link_reconnect(session, &err) == 0) {
		if (!session->has_run)
			return END_MANAGER_DIED;
		if (resume(session, row, &err) == 0)
			return NULL;
	}
	if (err.code != ERROR_NOT_FOUND)
		log_line("cannot take up session %s: %s", session->id, err.message);

	/* An init that we cannot signal can still be asked to go. */
	if (session->pidfd < 0 && session->control_fd >= 0 &&
	    init_link_tell(session, INIT_QUIT, NULL, &ignored) < 0)
		log_error(&ignored);
	return session->has_run ? why_gone(row) : END_MANAGER_DIED;
}

static int adopt(struct manager *manager, json_t *row, struct error *err)
{
	struct session *session = session_new(manager, err);

	if (!session)
		return -1;
	text_copy(session->id, sizeof(session->id), json_text(row, "id", ""));
	text_copy(session->name, sizeof(session->name), json_text(row, "name", ""));
	text_copy(session->creator.tenant, TENANT_SIZE, json_text(row, "tenant", ""));
	text_copy(session->origin.environment, sizeof(session->origin.environment),
		  json_text(row, "environment", ""));
	restore_image(session, json_text(row, "image_digest", ""));
	session->warnings = json_incref(json_object_get(row, "warnings"));
	session->last_seq = json_whole(row, "last_seq");
	session->has_run = strcmp(json_text(row, "state", ""), "starting") != 0;

	/* Until we know better, so that ending it thaws it. */
	session->paused = true;
	if (session_index(session, err) < 0 || exec_background_load(session, err) < 0)
		return -1;

	const char *end_reason = take_up(session, row);
	if (end_reason)
		session_end(session, NULL, end_reason);
	return 0;
}

int session_adopt_all(struct manager *manager, struct error *err)
{
	AUTO_JSON json_t *rows = database_rows(
		manager->database, err,
		"SELECT *, expires_at + 0 AS expires_ms,"
		" coalesce((SELECT max(seq) FROM events WHERE session = sessions.id),"
		" events_pruned) AS last_seq FROM sessions WHERE ended_at IS NULL ORDER BY number");
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (adopt(manager, row, err) < 0)
			return -1;
	return rows ? 0 : -1;
}
