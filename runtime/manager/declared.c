/*
 * The files are polled, since inotify follows an inode and engines replace a link further up the
 * path. They are read only once two looks agree, and applied only if a third does, so that a file
 * caught half written, or a set caught half swapped, is passed over.
 */
#include "runtime/manager/declared.h"

#include "runtime/base/clock.h"
#include "runtime/base/log.h"
#include "runtime/manager/declared_files.h"
#include "runtime/manager/declared_images.h"
#include "runtime/manager/manager_state.h"

#define POLL_MS 250

/* The fault may not have been the files': a full disk, say. */
#define RETRY_MS 30000

struct declared {
	struct manager *manager;
	void (*on_applied)(void *context);
	void *context;
	struct wakeup polling;
	json_t *seen, *tried; /* surveys, or NULL */
	int64_t applied_at, retry_at;
	struct error fault; /* with no message if there is none */
	bool has_tenants, was_ready;
	struct declared_images images;
};

static void report(struct declared *declared, const struct error *err)
{
	if (strcmp(declared->fault.message, err->message) != 0)
		log_line("the declared files are not applied: %s%s%s", err->message,
			 *err->remedy ? "; " : "", err->remedy);
	declared->fault = *err;
	declared->retry_at = clock_monotonic_ms() + RETRY_MS;
}

static void load(struct declared *declared, json_t *survey)
{
	struct error err, unused;
	CLEANUP(declaration_release) json_t *entries = declared_files_read(survey, &err);
	AUTO_JSON json_t *after =
		declared_files_survey(declared->manager->config->declared, &unused);

	if (!json_equal(survey, after))
		return;
	json_decref(declared->tried);
	declared->tried = json_incref(survey);
	if (!entries || declared_store_apply(declared->manager, entries, &err) < 0) {
		report(declared, &err);
		return;
	}
	log_line("the declared files are applied: %zu entries", json_array_size(entries));
	declared->fault = (struct error){ 0 };
	declared->applied_at = clock_wall_ms();
	declared->has_tenants = true;
	declared_images_set(&declared->images, entries);
	declared->on_applied(declared->context);
}

static void look(void *context)
{
	struct declared *declared = context;
	struct error err;
	AUTO_JSON json_t *before = take_ptr(&declared->seen);

	if (declared->manager->stopping)
		return;
	declared->seen = declared_files_survey(declared->manager->config->declared, &err);
	if (!declared->seen) {
		/* Kubernetes leaves a link dangling for a moment as it removes a file. */
		if (!before)
			report(declared, &err);
		json_decref(take_ptr(&declared->tried));
	} else if (json_equal(declared->seen, before) &&
		   (!json_equal(declared->seen, declared->tried) ||
		    (declared_has_fault(declared) && clock_monotonic_ms() >= declared->retry_at))) {
		load(declared, declared->seen);
	}
	declared_images_advance(&declared->images);
	declared->was_ready = declared_is_ready(declared);
	wakeup_after(&declared->polling, POLL_MS);
}

int declared_start(struct manager *manager, void (*on_applied)(void *context), void *context,
		   struct error *err)
{
	struct error unused;

	/* What the last manager's files owned stays, and is the API's to change again. */
	if (!manager->config->declared)
		return 0;

	struct declared *declared = malloc(sizeof(*declared));
	if (!declared)
		return error_sys(err, "cannot follow the declared files");
	*declared = (struct declared){
		.manager = manager,
		.on_applied = on_applied,
		.context = context,
		.seen = declared_files_survey(manager->config->declared, &unused),
		.has_tenants = declared_store_is_filled(manager),
		.images.manager = manager,
	};
	manager->declared = declared;
	wakeup_init(&declared->polling, manager->base, look, declared);
	look(declared);
	return 0;
}

void declared_stop(struct declared *declared)
{
	if (!declared)
		return;
	wakeup_stop(&declared->polling);
	declared_images_clear(&declared->images);
	json_decref(declared->seen);
	json_decref(declared->tried);
	free(declared);
}

/* A later image does not count: every node would get it at once, and none would take a session. */
bool declared_is_ready(const struct declared *declared)
{
	return !declared || declared->was_ready ||
	       (declared->has_tenants && declared_images_are_settled(&declared->images));
}

bool declared_has_fault(const struct declared *declared)
{
	return declared && *declared->fault.message;
}

size_t declared_count_missing_images(const struct declared *declared)
{
	return declared ? declared_images_count_missing(&declared->images) : 0;
}

json_t *declared_describe(const struct declared *declared)
{
	if (!declared)
		return json_null();
	return json_pack("{so ss? so}", "applied_at", json_from_time(declared->applied_at), "error",
			 declared_has_fault(declared) ? declared->fault.message : NULL, "images",
			 declared_images_describe(&declared->images));
}

int declared_check_changeable(struct manager *manager, const struct caller *caller,
			      enum declared_kind kind, const char *name, struct error *err)
{
	bool is_shared = kind == DECLARED_TENANT || kind == DECLARED_TOKEN;
	const char *tenant = is_shared ? caller_scope(caller) : caller->tenant;

	if (!manager->declared || strcmp(caller->actor, CALLER_DECLARED.actor) == 0)
		return 0;

	int owned = declared_store_has(manager, kind, tenant, name, err);
	if (owned <= 0)
		return owned;
	error_set(err, ERROR_CONFLICT, "%s is among the %s that the operator's files declare", name,
		  declaration_key(kind));
	return error_remedy(err, "change it in those files, so that every node agrees");
}

int declared_excuse_image(struct manager *manager, const char *name, struct error *err)
{
	struct error unused;

	if (err->code != ERROR_IMAGE_NOT_FOUND || !manager->declared ||
	    declared_store_has(manager, DECLARED_IMAGE, NULL, name, &unused) <= 0)
		return -1;
	error_set(err, ERROR_UNAVAILABLE, "this node has yet to pull the image \"%s\"", name);
	return error_remedy(err, "try again later; `sessionctl node` tells the operator why");
}
