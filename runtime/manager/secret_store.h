/* Each tenant's secrets. A value goes in through the API, and comes out only for the inspector. */
#pragma once

#include "runtime/manager/caller.h"
#include "runtime/manager/manager.h"
#include "runtime/manager/page.h"

struct inspector_secret;

/* `body` is {value, hosts}; its value is wiped. A secret whose `version` is 1 is new. */
json_t *secret_store_put(struct manager *manager, const struct caller *caller, const char *name,
			 json_t *body, struct error *err);

json_t *secret_store_list(struct manager *manager, const struct caller *caller,
			  const struct page *page, struct error *err);
json_t *secret_store_show(struct manager *manager, const struct caller *caller, const char *name,
			  struct error *err);
json_t *secret_store_remove(struct manager *manager, const struct caller *caller, const char *name,
			    struct error *err);

/* Decrypts it. After a failure `out` has the name, and no host. Wipe it as soon as it is used. */
MUST_CHECK int secret_store_open(struct manager *manager, const char *tenant, const char *name,
				 struct inspector_secret *out, struct error *err);
void secret_store_wipe(struct inspector_secret *secret);
