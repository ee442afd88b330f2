#include "runtime/manager/image_transfer.h"

#include "runtime/manager/events.h"
#include "runtime/manager/image_catalog.h"
#include "runtime/manager/tenant_state.h"

/* Each is a process, and an import may fill the tenant's remaining quota before it is refused. */
#define TENANT_MAX_TRANSFERS 4

struct image_download {
	struct tenant *tenant;
	struct image_export *export;
	struct image_export_hooks hooks;
};

int image_transfer_admit(const struct tenant *tenant, const struct caller *caller,
			 struct error *err)
{
	if (caller_is_operator(caller) || tenant->uploads < TENANT_MAX_TRANSFERS)
		return 0;
	error_set(err, ERROR_QUOTA, "tenant %s is already importing or exporting %d images",
		  tenant->name, TENANT_MAX_TRANSFERS);
	return error_remedy(err, "try again when one has finished");
}

static bool on_data(void *context, const void *data, size_t length)
{
	const struct image_download *download = context;

	return download->hooks.on_data(download->hooks.context, data, length);
}

static void on_done(void *context, const struct error *err)
{
	AUTO_FREE struct image_download *download = context;

	download->tenant->uploads--;
	download->hooks.on_done(download->hooks.context, err);
}

struct image_download *image_download_begin(struct manager *manager, const struct caller *caller,
					    const char *reference,
					    const struct image_export_hooks *hooks,
					    struct error *err)
{
	AUTO_JSON json_t *image = image_catalog_record(manager, caller, reference, err);
	struct tenant *tenant = image ? tenant_find(manager, caller->tenant, err) : NULL;

	if (!tenant || image_transfer_admit(tenant, caller, err) < 0 ||
	    events_record_for_tenant(manager, caller->tenant, caller, "image.exported",
				     json_pack("{sO}", "digest", json_object_get(image, "digest")),
				     err) < 0)
		return NULL;

	AUTO_FREE struct image_download *download = malloc(sizeof(*download));
	if (!download) {
		error_sys(err, "cannot begin the export");
		return NULL;
	}
	*download = (struct image_download){ .tenant = tenant, .hooks = *hooks };
	download->export =
		image_export_begin(manager->images, image,
				   &(struct image_export_hooks){ on_data, on_done, download }, err);
	if (!download->export)
		return NULL;
	tenant->uploads++;
	return take_ptr(&download);
}

void image_download_resume(struct image_download *download)
{
	image_export_resume(download->export);
}

void image_download_cancel(struct image_download *download)
{
	image_export_cancel(download->export);
	download->tenant->uploads--;
	free(download);
}
