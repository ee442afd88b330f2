/* Hands an allow list to the gateway in a memory file, so that one message holds any length. */
#pragma once

#include "runtime/policy/allowlist.h"

/* Returns the file. Sets errno. */
MUST_CHECK int policy_transfer_write(const struct allowlist *policy);

struct allowlist *policy_transfer_read(int fd, struct error *err);
