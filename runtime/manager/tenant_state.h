/* A tenant, as the manager's own modules see it. Once loaded, it lasts as long as the manager. */
#pragma once

#include "runtime/manager/manager_state.h"
#include "runtime/manager/tenant.h"
#include "runtime/manager/tenant_settings.h"

/* What an image's quota counts for each of its entries, beside their bytes. */
#define BYTES_AN_ENTRY 1024

struct tenant {
	char name[TENANT_SIZE]; /* first, so that a name can stand for it in a search */
	struct manager *manager;
	json_t *overrides; /* NULL when the settings must be read again */
	struct tenant_settings settings;
	struct allowlist *ceiling; /* NULL for the operator */

	uint64_t open_requests, held_bytes;
	double requests_in_hand;
	int64_t refilled_at;
	uint64_t uploads; /* of images, under way */
};

struct tenant *tenant_find(struct manager *manager, const char *name, struct error *err);
void tenant_unload_all(struct manager *manager);

/* Of the sessions of `name`, or for NULL of all. */
struct amounts tenant_session_usage(const struct manager *manager, const char *name);

/* Returns the unpacked size of its images. */
MUST_CHECK int64_t tenant_image_bytes(struct manager *manager, const char *name, struct error *err);

/* ERROR_QUOTA if any of `used` is over its quota. */
MUST_CHECK int tenant_check_quotas(const struct tenant *tenant, const struct amounts *used,
				   struct error *err);
