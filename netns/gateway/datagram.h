/*
 * Relays UDP. The datagrams from one port of a session to one destination are an association, which
 * is checked, dialled, counted and reported as a connection is, and ends when it has been quiet.
 */
#pragma once

#include "netns/gateway/destination.h"

void datagram_relay(struct session *session, uint16_t source_port, const struct destination *to,
		    const void *data, size_t length);
