/*
 * session-pull writes an archive to a pipe, and this feeds it to an upload as a client would. The
 * upload is told that the archive is whole only once session-pull has verified all of it.
 */
#include "runtime/manager/pull_state.h"

#include "runtime/base/log.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/policy/registry_settings.h"

#define LONGEST_PULL_HOURS 6

struct wanted {
	const char *reference, *platform, *name;
	struct registry_credentials credentials;
};

static void stop_fetching(struct pull *pull)
{
	wakeup_stop(&pull->listening);
	image_feed_stop(&pull->feed);
	wakeup_stop(&pull->deadline);
	pull_process_stop(&pull->process);
}

void pull_cancel(struct pull *pull)
{
	stop_fetching(pull);
	if (pull->upload)
		image_upload_cancel(pull->upload);
	free(pull);
}

/* Only a failure's code is recorded: its text may be the registry's, and repeat a credential. */
static void record(const struct pull *pull, const struct error *failure)
{
	struct error err;

	if (events_record_for_tenant(
		    pull->tenant->manager, pull->caller.tenant, &pull->caller,
		    failure ? "image.pull_failed" : "image.pulled",
		    json_pack("{ss ss}", "reference", pull->reference, failure ? "code" : "digest",
			      failure ? error_code_name(failure->code) : pull->digest),
		    &err) < 0)
		log_error(&err);
}

static void conclude(struct pull *pull, json_t *image, const struct error *failure)
{
	struct pull_hooks hooks = pull->hooks;
	struct error err;

	if (failure) {
		err = *failure;
		error_prefix(&err, "cannot pull %s", pull->reference);
	}
	record(pull, failure);
	pull_cancel(pull);
	hooks.on_done(hooks.context, image, failure ? &err : NULL);
}

static void finish_if_whole(struct pull *pull)
{
	if (!pull->is_verified || !pull->is_drained)
		return;
	stop_fetching(pull);
	image_upload_finish(pull->upload);
}

static void on_message(void *context)
{
	struct pull *pull = context;
	struct error err;

	if (pull_listen(pull, &err) < 0) {
		conclude(pull, NULL, &err);
	} else if (pull->is_verified) {
		wakeup_stop(&pull->listening);
		finish_if_whole(pull);
	}
}

static void on_archive_end(void *context, const struct error *err)
{
	struct pull *pull = context;

	pull->is_drained = true;
	if (err)
		conclude(pull, NULL, err);
	else
		finish_if_whole(pull);
}

static void on_writable(void *context)
{
	struct pull *pull = context;

	image_feed_resume(&pull->feed);
}

static void on_stored(void *context, json_t *image, const struct error *err)
{
	struct pull *pull = context;

	pull->upload = NULL;
	conclude(pull, image, image ? NULL : err);
}

static void on_deadline(void *context)
{
	struct error err;

	error_set(&err, ERROR_UNAVAILABLE, "it took over %d hours", LONGEST_PULL_HOURS);
	conclude(context, NULL, &err);
}

static int read_wanted(struct pull *pull, json_t *request, struct wanted *wanted, struct error *err)
{
	static const struct field fields[] = {
		{ "reference", field_string, offsetof(struct wanted, reference) },
		{ "platform", field_string, offsetof(struct wanted, platform) },
		{ "name", field_string, offsetof(struct wanted, name) },
		{ "credentials", field_registry_credentials, offsetof(struct wanted, credentials) },
		{ 0 },
	};
	struct image_reference reference;

	if (fields_read(request, fields, wanted, err) < 0)
		return -1;
	if (!wanted->reference)
		return error_set(err, ERROR_INVALID,
				 "expected a \"reference\", such as \"debian:12\"");
	if (image_reference_parse(wanted->reference, &reference, err) < 0)
		return -1;
	image_reference_format(pull->reference, &reference);

	const char *written = wanted->reference;
	int length = image_reference_trim(&written);
	snprintf(pull->default_name, sizeof(pull->default_name), "%.*s", length, written);

	/* An image whose reference cannot be a name is known by its digest alone. */
	const char *name = image_name_shorten(pull->default_name);
	struct error unused;
	if (!wanted->name && image_name_check(name, &unused) == 0)
		wanted->name = name;
	return 0;
}

static int start(struct pull *pull, json_t *request, struct error *err)
{
	struct wanted wanted = { 0 };

	if (read_wanted(pull, request, &wanted, err) < 0)
		return -1;

	struct image_upload_options options = { .name = wanted.name,
						.platform = wanted.platform,
						.on_writable = on_writable,
						.on_done = on_stored,
						.context = pull };
	pull->upload = image_upload_begin(pull->tenant->manager, &pull->caller, &options, err);
	if (!pull->upload)
		return -1;

	AUTO_JSON json_t *passed = json_built(
		json_pack("{ss ss? sO?}", "reference", pull->reference, "platform", wanted.platform,
			  "credentials", json_object_get(request, "credentials")),
		err);
	if (!passed || pull_process_start(&pull->process, pull->tenant, passed, err) < 0 ||
	    wakeup_when_ready(&pull->listening, pull->process.control_fd, EV_READ, err) < 0)
		return -1;
	wakeup_after(&pull->deadline, LONGEST_PULL_HOURS * 3600 * 1000);
	return image_feed_start(&pull->feed, pull->tenant->manager->base, pull->process.archive_fd,
				pull->upload, err);
}

struct pull *pull_begin(struct manager *manager, const struct caller *caller, json_t *request,
			const struct pull_hooks *hooks, struct error *err)
{
	struct tenant *tenant = tenant_find(manager, caller->tenant, err);
	struct pull *pull = tenant ? calloc(1, sizeof(*pull)) : NULL;

	if (!pull) {
		if (tenant)
			error_sys(err, "cannot start the pull");
		return NULL;
	}
	pull->tenant = tenant;
	pull->caller = *caller;
	pull->hooks = *hooks;
	pull->process = PULL_PROCESS_NONE;
	wakeup_init(&pull->listening, manager->base, on_message, pull);
	pull->feed.on_end = on_archive_end;
	pull->feed.context = pull;
	wakeup_init(&pull->deadline, manager->base, on_deadline, pull);
	if (start(pull, request, err) < 0)
		pull_cancel(take_ptr(&pull));
	json_object_del(request, "credentials");
	return pull;
}
