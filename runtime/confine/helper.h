/* Steps that the manager's helper programs share as they confine themselves. */
#pragma once

#include <sys/resource.h>

#include "runtime/base/error.h"

/* ASan reserves terabytes of addresses, so a helper built with it cannot limit its memory. */
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

/* Raises the limit on open files as far as it goes, and writes it to `count`. */
MUST_CHECK int helper_claim_descriptors(rlim_t *count, struct error *err);

/* Bounds its descriptors and memory, and forbids a core dump. Sets errno. */
MUST_CHECK int helper_limit_resources(rlim_t files, rlim_t memory);

/* Gives up standard error, which is the manager's log, unless ASan needs it for its reports. */
MUST_CHECK int helper_close_log(struct error *err);

/* Becomes untraceable, and dies with the manager. A change of ids resets both, so do that first. */
MUST_CHECK int helper_tie_to_manager(struct error *err);
