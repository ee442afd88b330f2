#include "runtime/manager/image_upload.h"

#include <ctype.h>
#include <sys/param.h>

#include "images/import.h"
#include "images/unpack/limits.h"
#include "runtime/base/clock.h"
#include "runtime/base/text.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/tenant_state.h"

/* For each image of each tenant. The oldest keys go, and their files are read once more. */
#define SOURCES_KEPT 64

/* Each is a process, and may fill the tenant's remaining quota before it is refused. */
#define TENANT_MAX_UPLOADS 4

struct image_upload {
	struct manager *manager;
	struct caller caller;
	struct image_upload_options options;
	struct image_import *import;
	struct tenant *tenant;
	bool bounded_by_quota;
};

static int check_name(const char *name, struct error *err)
{
	bool valid = isalnum((unsigned char)*name) && strlen(name) <= IMAGE_NAME_MAX_LENGTH;

	for (const char *c = name; *c; c++)
		valid &= isalnum((unsigned char)*c) || strchr("._/:-", *c);
	if (valid && !text_starts_with(name, IMAGE_SOURCE_PREFIX) &&
	    !text_starts_with(name, "sha256:"))
		return 0;
	error_set(err, ERROR_INVALID, "\"%s\" cannot be an image's name", name);
	return error_remedy(err,
			    "use up to %d letters, digits and ._/:- that start with a letter or "
			    "digit, and not with \"sha256:\" or \"" IMAGE_SOURCE_PREFIX "\"",
			    IMAGE_NAME_MAX_LENGTH);
}

static int store_name(const struct image_upload *upload, const char *name, bool is_source,
		      const char *digest, struct error *err)
{
	if (!name)
		return 0;
	return database_run(upload->manager->database, err,
			    "INSERT OR REPLACE INTO image_names VALUES (?, ? || ?, ?, ?)",
			    AS_TEXT(upload->caller.tenant),
			    AS_TEXT(is_source ? IMAGE_SOURCE_PREFIX : ""), AS_TEXT(name),
			    AS_WHOLE(is_source), AS_TEXT(digest));
}

static int64_t check_quota(const struct image_upload *upload, uint64_t more, struct error *err)
{
	int64_t stored = tenant_image_bytes(upload->manager, upload->caller.tenant, err);
	struct amounts used = { .of[RESOURCE_IMAGE_BYTES] = stored + more };

	return stored < 0 || tenant_check_quotas(upload->tenant, &used, err) < 0 ? -1 : stored;
}

static int store(const struct image_upload *upload, const struct image_import_result *result,
		 struct error *err)
{
	struct database *database = upload->manager->database;

	if (database_run(database, err, "INSERT OR IGNORE INTO images VALUES (?, ?, ?, ?, ?, ?)",
			 AS_TEXT(upload->caller.tenant), AS_TEXT(result->digest),
			 AS_WHOLE(result->bytes), AS_WHOLE(result->entries),
			 AS_JSON(result->warnings), AS_WHOLE(clock_wall_ms())) < 0 ||
	    store_name(upload, upload->options.name, false, result->digest, err) < 0 ||
	    store_name(upload, upload->options.source, true, result->digest, err) < 0 ||
	    check_quota(upload, 0, err) < 0 ||
	    events_record_for_tenant(
		    upload->manager, upload->caller.tenant, &upload->caller, "image.imported",
		    json_pack("{ss ss?}", "digest", result->digest, "name", upload->options.name),
		    err) < 0)
		return -1;
	return database_run(database, err,
			    "DELETE FROM image_names WHERE rowid IN (SELECT rowid FROM image_names"
			    " WHERE tenant = ? AND digest = ? AND is_source"
			    " ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
			    AS_TEXT(upload->caller.tenant), AS_TEXT(result->digest),
			    AS_WHOLE(SOURCES_KEPT));
}

static json_t *catalog(const struct image_upload *upload, const struct image_import_result *result,
		       struct error *err)
{
	struct manager *manager = upload->manager;

	if (database_begin(manager->database, err) == 0 &&
	    database_end(manager->database, store(upload, result, err), err) == 0)
		return image_catalog_show(manager, &upload->caller, result->digest, err);
	image_catalog_collect(manager, result->digest);
	return NULL;
}

static void on_done(void *context, const struct image_import_result *result,
		    const struct error *failure)
{
	AUTO_FREE struct image_upload *upload = context;
	struct error err;
	AUTO_JSON json_t *image = result ? catalog(upload, result, &err) : NULL;

	upload->tenant->uploads--;
	if (result && !image) {
		failure = &err;
	} else if (!result && failure->code == ERROR_TOO_LARGE && upload->bounded_by_quota) {
		err = *failure;
		err.code = ERROR_QUOTA;
		error_prefix(&err, "tenant %s is over its quota: image_bytes",
			     upload->caller.tenant);
		error_remedy(&err, "remove some images, or ask the operator for more");
		failure = &err;
	}
	upload->options.on_done(upload->options.context, image, image ? NULL : failure);
}

static void on_writable(void *context)
{
	const struct image_upload *upload = context;

	upload->options.on_writable(upload->options.context);
}

/* Bounds the import by what is left of the tenant's quota. */
static int admit(struct image_upload *upload, struct image_import_options *import,
		 struct error *err)
{
	upload->tenant = tenant_find(upload->manager, upload->caller.tenant, err);

	int64_t stored = upload->tenant ? check_quota(upload, BYTES_AN_ENTRY, err) : -1;
	if (stored < 0)
		return -1;

	uint64_t left = upload->tenant->settings.quotas.of[RESOURCE_IMAGE_BYTES] - stored;
	if (left < UNPACK_DEFAULT_MAX_BYTES) {
		upload->bounded_by_quota = true;
		import->max_bytes = left;
		import->max_entries = MIN(left / BYTES_AN_ENTRY, UNPACK_DEFAULT_MAX_ENTRIES);
	}
	if (caller_is_operator(&upload->caller) || upload->tenant->uploads < TENANT_MAX_UPLOADS)
		return 0;
	error_set(err, ERROR_QUOTA, "tenant %s is already importing %d images",
		  upload->caller.tenant, TENANT_MAX_UPLOADS);
	return error_remedy(err, "try again when one has finished");
}

struct image_upload *image_upload_begin(struct manager *manager, const struct caller *caller,
					const struct image_upload_options *options,
					struct error *err)
{
	if (options->name && check_name(options->name, err) < 0)
		return NULL;
	if (options->source && strlen(options->source) > IMAGE_NAME_MAX_LENGTH) {
		error_set(err, ERROR_INVALID, "source: longer than %d bytes",
			  IMAGE_NAME_MAX_LENGTH);
		return NULL;
	}

	AUTO_FREE struct image_upload *upload = malloc(sizeof(*upload));
	if (!upload) {
		error_sys(err, "cannot start the import");
		return NULL;
	}
	*upload =
		(struct image_upload){ .manager = manager, .caller = *caller, .options = *options };

	struct image_import_options import = { .expected_digest = options->digest,
					       .on_writable = on_writable,
					       .on_done = on_done,
					       .context = upload };
	if (admit(upload, &import, err) < 0)
		return NULL;
	upload->import = image_import_begin(manager->images, &import, err);
	if (!upload->import)
		return NULL;
	upload->tenant->uploads++;
	return take_ptr(&upload);
}

size_t image_upload_write(struct image_upload *upload, const void *data, size_t length)
{
	return image_import_write(upload->import, data, length);
}

void image_upload_finish(struct image_upload *upload)
{
	image_import_finish(upload->import);
}

void image_upload_cancel(struct image_upload *upload)
{
	image_import_cancel(upload->import);
	upload->tenant->uploads--;
	free(upload);
}
