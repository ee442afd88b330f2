/* --bundle: an OCI runtime bundle on the caller's side. See docs/bundles.md. */
#pragma once

#include "cli/invocation.h"

/*
 * Fills in what the options left open in `call`'s session and exec. Returns the path of the root,
 * which the caller frees.
 */
char *bundle_folder_apply(struct invocation *call, struct error *err);
