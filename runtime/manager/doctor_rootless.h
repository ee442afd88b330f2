/* What `doctor` has to say only to an ordinary user. Each leaves its detail in `finding`. */
#pragma once

#include "runtime/base/error.h"

MUST_CHECK int doctor_rootless_check_ids(struct error *finding);
MUST_CHECK int doctor_rootless_check_overlay(struct error *finding);
