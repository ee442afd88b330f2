#include "runtime/manager/volume.h"

#include "runtime/base/text.h"
#include "runtime/manager/session_state.h"
#include "runtime/manager/volume_store.h"

/* Turns a row into what a caller sees. */
static int present(struct manager *manager, json_t *row, struct error *err)
{
	AUTO_JSON json_t *users =
		database_rows(manager->database, err,
			      "SELECT session FROM volume_users WHERE volume = ? ORDER BY session",
			      AS_TEXT(json_text(row, "id", "")));
	json_t *user;
	size_t i;

	if (!users)
		return -1;
	json_array_foreach(users, i, user)
		json_array_set(users, i, json_object_get(user, "session"));
	json_object_del(row, "id");
	return json_object_set(row, "sessions", users) < 0 && !json_built(NULL, err) ? -1 : 0;
}

static json_t *find(struct manager *manager, const struct caller *caller, const char *name,
		    struct error *err)
{
	json_t *row = volume_store_find(manager, caller->tenant, name, err);

	if (!json_is_null(row))
		return row;
	error_set(err, ERROR_NOT_FOUND, "there is no volume \"%s\"", name);
	error_remedy(err, "`sessionctl volume ls` lists them");
	return NULL;
}

json_t *volume_show(struct manager *manager, const struct caller *caller, const char *name,
		    struct error *err)
{
	AUTO_JSON json_t *row = find(manager, caller, name, err);

	return row && present(manager, row, err) == 0 ? take_ptr(&row) : NULL;
}

json_t *volume_list(struct manager *manager, const struct caller *caller, const struct page *page,
		    struct error *err)
{
	AUTO_JSON json_t *rows = volume_store_rows(manager, caller->tenant, page, err);
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (present(manager, row, err) < 0)
			return NULL;
	return page_from_rows(page, take_ptr(&rows), "name", err);
}

static struct volume_source source_of(const json_t *row)
{
	struct volume_source source = { .size = json_whole(row, "size") };

	text_copy(source.id, sizeof(source.id), json_text(row, "id", ""));
	return source;
}

static int read_request(struct manager *manager, const struct caller *caller, json_t *document,
			struct volume_request *request, struct error *err)
{
	static const struct field fields[] = {
		{ "name", field_name, offsetof(struct volume_request, name) },
		{ "size", field_size, offsetof(struct volume_request, size) },
		{ 0 },
	};
	const json_t *size = json_object_get(document, "size");

	if (fields_read(document, fields, request, err) < 0)
		return -1;
	if (!request->name)
		return error_set(err, ERROR_INVALID, "the volume has no \"name\"");
	if (size && !json_is_null(size) && request->size == 0)
		return error_set(err, ERROR_INVALID, "size: a volume cannot hold 0 bytes");

	AUTO_JSON json_t *taken = volume_store_find(manager, caller->tenant, request->name, err);
	if (!json_is_object(taken))
		return taken ? 0 : -1;
	error_set(err, ERROR_CONFLICT, "there is already a volume \"%s\"", request->name);
	return error_remedy(err, "choose another name, or remove that one first");
}

json_t *volume_create(struct manager *manager, const struct caller *caller, json_t *document,
		      struct volume_waiter *waiter, struct error *err)
{
	struct volume_request request = { 0 };

	if (read_request(manager, caller, document, &request, err) < 0 ||
	    volume_job_check_room(manager, caller->tenant, err) < 0)
		return NULL;

	AUTO_JSON json_t *row = volume_store_add(manager, caller, &request, err);
	if (!row)
		return NULL;

	struct volume_task make = { caller->tenant, source_of(row), volume_store_withdraw };
	if (present(manager, row, err) == 0 && volume_job_start(manager, &make, waiter, err) == 0)
		return take_ptr(&row);
	volume_store_withdraw(manager, make.source.id);
	return NULL;
}

json_t *volume_remove(struct manager *manager, const struct caller *caller, const char *name,
		      struct volume_waiter *waiter, struct error *err)
{
	AUTO_JSON json_t *row = find(manager, caller, name, err);
	AUTO_JSON json_t *shown = row ? json_built(json_copy(row), err) : NULL;

	if (!shown || present(manager, shown, err) < 0)
		return NULL;

	const json_t *user = json_array_get(json_object_get(shown, "sessions"), 0);
	if (user) {
		error_set(err, ERROR_CONFLICT, "volume \"%s\" is in use by session %s", name,
			  json_string_value(user));
		error_remedy(err, "destroy the sessions that use it first");
		return NULL;
	}
	if (volume_job_check_room(manager, caller->tenant, err) < 0 ||
	    volume_store_remove(manager, caller, row, waiter, err) < 0)
		return NULL;
	return take_ptr(&shown);
}

int volume_check_room(const struct session *session, struct error *err)
{
	const struct environment *environment = session->environment;
	const char *tenant = session->creator.tenant;
	uint64_t missing = 0;

	for (size_t i = 0; i < environment->volume_count; i++) {
		const struct volume_mount *mount = &environment->volumes[i];
		AUTO_JSON json_t *row =
			volume_store_find(session->manager, tenant, mount->name, err);

		if (!row)
			return -1;
		if (json_is_null(row))
			missing += mount->size ? mount->size : VOLUME_DEFAULT_SIZE;
	}
	return missing ? volume_store_check_quota(session->manager, tenant, missing, err) : 0;
}

static int acquire(struct session *session, const struct volume_mount *mount,
		   struct volume_source *out, struct error *err)
{
	struct manager *manager = session->manager;
	const struct volume_request request = { mount->name, mount->size, session->id };
	AUTO_JSON json_t *row =
		volume_store_find(manager, session->creator.tenant, mount->name, err);

	if (json_is_null(row))
		row = volume_store_add(manager, &session->creator, &request, err);
	if (!row)
		return -1;
	*out = source_of(row);
	if (database_run(manager->database, err,
			 "UPDATE volumes SET maker = NULL WHERE id = ? AND maker != ?",
			 AS_TEXT(out->id), AS_TEXT(session->id)) < 0)
		return -1;
	return database_run(manager->database, err, "INSERT INTO volume_users VALUES (?, ?)",
			    AS_TEXT(session->id), AS_TEXT(out->id));
}

int volume_acquire(struct session *session, struct volume_sources *out, struct error *err)
{
	const struct environment *environment = session->environment;

	for (size_t i = 0; i < environment->volume_count; i++)
		if (acquire(session, &environment->volumes[i], &out->items[i], err) < 0)
			return error_prefix(err, "volume %s", environment->volumes[i].name);
	return 0;
}

int volume_release(struct session *session, struct error *err)
{
	if (session->environment && session->environment->volume_count == 0)
		return 0;
	if (database_run(session->manager->database, err,
			 "DELETE FROM volume_users WHERE session = ?", AS_TEXT(session->id)) < 0)
		return -1;

	/* Only on our own evidence: after a loss of power, one that ran may be recorded as not. */
	if (session->failure && !session->has_run)
		volume_store_withdraw(session->manager, session->id);
	return 0;
}
