/* The session-snapshot process that reads one session's files. */
#pragma once

#include "runtime/manager/session.h"

struct snapshot_reader {
	int pidfd;
	int layer_fd; /* does not block */
	int report_fd;
};

#define SNAPSHOT_READER_EMPTY ((struct snapshot_reader){ -1, -1, -1 })

/* `tree` is that of the session's image. Stop the reader whatever the outcome. */
MUST_CHECK int snapshot_reader_start(struct snapshot_reader *reader, const struct session *session,
				     const char *tree, bool for_build, struct error *err);

/* Once `pidfd` is readable. Fails unless the layer was whole. */
MUST_CHECK int snapshot_reader_conclude(struct snapshot_reader *reader, struct error *err);

void snapshot_reader_stop(struct snapshot_reader *reader);
