/* Named lists of the hosts that package managers download from. docs/hosts.md has the same table.
 */
#pragma once

#include "runtime/policy/allowlist.h"

/* Whether the entry is "preset:NAME". A host that is called "preset" has a number there. */
bool preset_is_named(const char *entry);

MUST_CHECK int preset_add(struct allowlist *list, enum list_side side, const char *entry,
			  struct error *err);

/* Allows the hosts of every preset. */
MUST_CHECK int preset_allow_all(struct allowlist *list, struct error *err);
