/* How long a client may keep us waiting. docs/remote.md has the table. */
#pragma once

#include "runtime/api/front/client.h"

/* Refuses or closes each client that is overdue, or whose host is dead. */
void deadlines_enforce(struct clients *clients);
