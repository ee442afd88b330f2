/* A stored image on its way to a caller, and the bound on a tenant's transfers in both directions.
 */
#pragma once

#include "images/export.h"
#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"

struct tenant;
struct image_download;

/* Refuses a tenant that has too many imports and exports under way. */
MUST_CHECK int image_transfer_admit(const struct tenant *tenant, const struct caller *caller,
				    struct error *err);

/* These three are those of images/export.h, for an image that the caller sees. */
struct image_download *image_download_begin(struct manager *manager, const struct caller *caller,
					    const char *reference,
					    const struct image_export_hooks *hooks,
					    struct error *err);
void image_download_resume(struct image_download *download);
void image_download_cancel(struct image_download *download);
