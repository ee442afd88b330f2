/* An event on one line: as "TIME TYPE [HOST:PORT] key=value ...", or as JSON. */
#pragma once

#include "cli/client/client.h"

/* Its context is the struct invocation. */
client_visitor event_line_print;
