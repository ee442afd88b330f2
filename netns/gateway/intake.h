/*
 * The sockets that all sessions share. Whatever arrives is traced to a session, by its interface
 * and address together, and handed to the resolver, the relay or the responder.
 */
#pragma once

#include "netns/gateway/session.h"

/* Those before the one that only sends. */
#define INTAKE_SOCKETS SOCKET_REPLIES

struct intake {
	struct session_table *sessions;
	struct event *sockets[INTAKE_SOCKETS];
	struct event *resume;
};

/* Starts serving the inherited sockets. */
MUST_CHECK int intake_start(struct intake *intake, struct session_table *sessions);

/* Takes in all that is waiting now. */
void intake_drain(struct intake *intake);
