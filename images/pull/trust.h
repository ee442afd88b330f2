/* The authorities that a pull trusts. */
#pragma once

#include "images/pull/request.h"

/* Returns the host's, or the operator's in their place, and the extra ones, as PEM text to free. */
char *trust_gather(const struct pull_request *request, struct error *err);
