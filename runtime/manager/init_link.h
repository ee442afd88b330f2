/* The manager's end of the control socket to a session's init. It never waits for init. */
#pragma once

#include "runtime/init/protocol.h"
#include "runtime/manager/session_state.h"

/* The descriptors that a new init starts with. */
struct init_handover {
	int control_fd, listener_fd, variables_fd;
};

#define INIT_HANDOVER_EMPTY ((struct init_handover){ -1, -1, -1 })

MUST_CHECK int init_link_prepare(struct session *session, struct init_handover *handover,
				 struct error *err);
void init_link_close_handover(struct init_handover *handover);

/* Finds the init that an earlier manager started. ERROR_NOT_FOUND if it is gone. */
MUST_CHECK int init_link_reconnect(struct session *session, struct error *err);

/* Can be repeated. */
MUST_CHECK int init_link_remove_socket(const struct session *session, struct error *err);

/* Opens `name` in init's folder of /proc, and never in that of a later process with its pid. */
MUST_CHECK int init_link_open_proc(const struct session *session, const char *name, int flags,
				   struct error *err);

/* `exec_id` may be NULL. */
MUST_CHECK int init_link_tell(struct session *session, enum init_message type, const char *exec_id,
			      struct error *err);

/* Sends INIT_EXEC. `held_fd` may be -1. */
MUST_CHECK int init_link_exec(struct session *session, const char *exec_id, int monitor_fd,
			      int spec_fd, int held_fd, struct error *err);

struct init_news {
	enum init_message type;
	char exec_id[IDENTIFIER_SIZE];
	int fd; /* the caller's to close; or -1 */
};

/* Returns 1 with news, 0 if there is none yet, and -1 if init is gone or makes no sense. */
int init_link_hear(struct session *session, struct init_news *news);
