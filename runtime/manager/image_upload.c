#include "runtime/manager/image_upload.h"

#include <sys/param.h>

#include "images/config.h"
#include "images/unpack/limits.h"
#include "runtime/base/clock.h"
#include "runtime/manager/declared.h"
#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/image_transfer.h"
#include "runtime/manager/tenant_state.h"

/* For each image of each tenant. The oldest keys go, and their files are read once more. */
#define SOURCES_KEPT 64

/* Likewise, but one more is refused. The operator has no such limit. */
#define MOST_NAMES 256

struct image_upload {
	struct manager *manager;
	struct caller caller;
	struct image_upload_options options;
	struct image_import *import;
	struct tenant *tenant;
	bool bounded_by_quota;
};

static int check_name(const struct image_upload *upload, const char *name, const char *digest,
		      struct error *err)
{
	if (declared_check_changeable(upload->manager, &upload->caller, DECLARED_IMAGE, name, err) <
	    0)
		return -1;
	if (caller_is_operator(&upload->caller))
		return 0;

	AUTO_JSON json_t *row =
		database_row(upload->manager->database, err,
			     "SELECT count(*) AS names, max(name = ?) AS has_it FROM image_names"
			     " WHERE tenant = ? AND digest = ? AND NOT is_source",
			     AS_TEXT(name), AS_TEXT(upload->caller.tenant), AS_TEXT(digest));
	if (json_whole(row, "names") < MOST_NAMES || json_whole(row, "has_it"))
		return row ? 0 : -1;
	error_set(err, ERROR_QUOTA, "cannot name the image \"%s\": it may have only %d names", name,
		  MOST_NAMES);
	return error_remedy(err, "remove some with `sessionctl image rm NAME`");
}

static int store_name(const struct image_upload *upload, const char *name, bool is_source,
		      const char *digest, struct error *err)
{
	if (!name)
		return 0;
	if (!is_source && check_name(upload, name, digest, err) < 0)
		return -1;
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

static int store_image(const struct image_upload *upload, const json_t *image, const char *name,
		       struct error *err)
{
	const char *digest = json_text(image, "digest", "");
	json_t *tags = upload->options.ignore_tags ? NULL : json_object_get(image, "names"), *tag;
	size_t i;

	if (database_run(
		    upload->manager->database, err,
		    "INSERT OR IGNORE INTO images VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		    AS_TEXT(upload->caller.tenant), AS_TEXT(digest),
		    AS_TEXT(json_text(image, "tree", "")),
		    AS_TEXT(json_text(image, "scratch", NULL)),
		    AS_TEXT(json_text(image, "platform", "")),
		    AS_JSON(json_object_get(image, "config")),
		    AS_JSON(json_object_get(image, "layers")), AS_WHOLE(json_whole(image, "bytes")),
		    AS_WHOLE(json_whole(image, "entries")),
		    AS_JSON(json_object_get(image, "warnings")), AS_WHOLE(clock_wall_ms())) < 0)
		return -1;
	json_array_foreach(tags, i, tag)
		if (store_name(upload, json_string_value(tag), false, digest, err) < 0)
			return -1;
	return events_record_for_tenant(upload->manager, upload->caller.tenant, &upload->caller,
					"image.imported",
					json_pack("{ss ss? sO*}", "digest", digest, "name", name,
						  "tags", json_array_size(tags) ? tags : NULL),
					err);
}

static int store(const struct image_upload *upload, const json_t *images, struct error *err)
{
	const char *first = json_text(json_array_get(images, 0), "digest", "");
	json_t *image;
	size_t i;

	json_array_foreach(images, i, image)
		if (store_image(upload, image, i == 0 ? upload->options.name : NULL, err) < 0)
			return -1;
	if (store_name(upload, upload->options.name, false, first, err) < 0 ||
	    store_name(upload, upload->options.source, true, first, err) < 0 ||
	    check_quota(upload, 0, err) < 0)
		return -1;
	return database_run(upload->manager->database, err,
			    "DELETE FROM image_names WHERE rowid IN (SELECT rowid FROM image_names"
			    " WHERE tenant = ? AND digest = ? AND is_source"
			    " ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
			    AS_TEXT(upload->caller.tenant), AS_TEXT(first), AS_WHOLE(SOURCES_KEPT));
}

/* The first image, with any more as its `others`. */
static json_t *describe(const struct image_upload *upload, const json_t *images, struct error *err)
{
	AUTO_JSON json_t *shown = json_array();
	json_t *image;
	size_t i;

	json_array_foreach(images, i, image)
		if (json_array_append_new(
			    shown, image_catalog_show(upload->manager, &upload->caller,
						      json_text(image, "digest", ""), err)) < 0)
			return NULL;

	json_t *first = json_incref(json_array_get(shown, 0));
	if (json_array_remove(shown, 0) == 0 && json_array_size(shown) > 0) {
		json_object_set(first, "others", shown);
		json_array_append_new(
			json_object_get(first, "warnings"),
			json_sprintf("the archive holds %zu images, and this is the first",
				     json_array_size(images)));
	}
	return first;
}

static json_t *catalog(const struct image_upload *upload, const json_t *images, struct error *err)
{
	struct database *database = upload->manager->database;
	bool stored = database_begin(database, err) == 0 &&
		      database_end(database, store(upload, images, err), err) == 0;

	for (size_t i = 0; i < json_array_size(images); i++)
		image_catalog_collect(upload->manager, json_array_get(images, i));
	return stored ? describe(upload, images, err) : NULL;
}

static void on_done(void *context, const struct image_import_result *result,
		    const struct error *failure)
{
	AUTO_FREE struct image_upload *upload = context;
	struct error err;
	AUTO_JSON json_t *image = result ? catalog(upload, result->images, &err) : NULL;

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
	return image_transfer_admit(upload->tenant, &upload->caller, err);
}

static void find_kin(void *context, const json_t *layers, struct image_kin *kin)
{
	const struct image_upload *upload = context;

	image_catalog_find_kin(upload->manager, &upload->caller, layers, kin);
}

static json_t *find_base(const struct image_upload *upload, struct error *err)
{
	json_t *config = upload->options.config;

	if (config && image_config_check(config, err) < 0)
		return NULL;

	json_t *base =
		image_catalog_record(upload->manager, &upload->caller, upload->options.base, err);
	if (config)
		json_object_set(base, "config", config);
	return base;
}

static int start(struct image_upload *upload, struct error *err)
{
	const struct image_upload_options *options = &upload->options;
	AUTO_JSON json_t *base = options->base ? find_base(upload, err) : NULL;
	struct image_import_options import = { .expected_digest = options->digest,
					       .platform = options->platform,
					       .scope = upload->caller.tenant,
					       .source = options->source,
					       .base = base,
					       .with_scratch = options->with_scratch,
					       .find_kin = find_kin,
					       .on_writable = on_writable,
					       .on_done = on_done,
					       .context = upload };

	if ((options->base && !base) || admit(upload, &import, err) < 0)
		return -1;
	upload->import = image_import_begin(upload->manager->images, &import, err);
	return upload->import ? 0 : -1;
}

struct image_upload *image_upload_begin(struct manager *manager, const struct caller *caller,
					const struct image_upload_options *options,
					struct error *err)
{
	if (options->name && image_name_check(options->name, err) < 0)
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
	if (start(upload, err) < 0)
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
