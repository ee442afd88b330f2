/* Taking up the sessions that an earlier manager left, and clearing those that cannot go on. */
#pragma once

#include "runtime/manager/manager.h"

MUST_CHECK int session_adopt_all(struct manager *manager, struct error *err);
