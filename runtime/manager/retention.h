/* Deletes events, and what has ended or been removed, once they are older than the operator keeps
 * them. */
#pragma once

#include "runtime/manager/manager.h"

void retention_start(struct manager *manager);
