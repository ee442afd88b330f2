/* A tenant, as the manager's own modules see it. Once loaded, it lasts as long as its record. */
#pragma once

#include "runtime/manager/event_budget.h"
#include "runtime/manager/manager_state.h"
#include "runtime/manager/tenant.h"
#include "runtime/manager/tenant_settings.h"

/* What an image's quota counts for each of its entries, beside their bytes. */
#define BYTES_AN_ENTRY 1024

struct request_meter {
	uint64_t open, held_bytes;
	double in_hand; /* requests that the rate still permits */
	int64_t refilled_at;
};

struct session_meter {
	struct session_meter *next;
	char session[IDENTIFIER_SIZE];
	struct request_meter meter;
};

struct refusal_meter {
	int64_t minute_start;
	uint64_t seen[2][2]; /* by narrowed or not, and 403 or 429, so that none hides another */
	uint64_t omitted;
	struct wakeup report;
};

struct tenant {
	char name[TENANT_SIZE]; /* first, so that a name can stand for it in a search */
	struct manager *manager;
	json_t *overrides; /* NULL when the settings must be read again */
	struct tenant_settings settings;
	struct allowlist *ceiling; /* NULL for the operator */

	struct request_meter requests, narrowed_requests;
	struct session_meter *session_meters;
	struct refusal_meter refusals;
	struct event_budget event_budget;
	uint64_t uploads; /* and exports, of images, under way */
};

struct tenant *tenant_find(struct manager *manager, const char *name, struct error *err);
void tenant_unload_all(struct manager *manager);

/* Parts of unloading one. The second records the last count. */
void tenant_free_meters(struct tenant *tenant);
void tenant_close_refusals(struct tenant *tenant);

/* Of the sessions of `name`, or for NULL of all. */
struct amounts tenant_session_usage(const struct manager *manager, const char *name);

/* Returns the unpacked size of its images. */
MUST_CHECK int64_t tenant_image_bytes(struct manager *manager, const char *name, struct error *err);

/* ERROR_QUOTA if any of `used` is over its quota. */
MUST_CHECK int tenant_check_quotas(const struct tenant *tenant, const struct amounts *used,
				   struct error *err);
