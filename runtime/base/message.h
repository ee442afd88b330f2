/*
 * Messages between our own processes, over SOCK_SEQPACKET: a type, a payload and a few
 * descriptors. Every message carries its protocol's version, since a manager meets the inits of
 * earlier releases. These set errno and never raise SIGPIPE.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "runtime/base/cleanup.h"

#define MESSAGE_MAX_FDS 8

struct message {
	uint16_t version;
	uint16_t type;
	void *payload;
	size_t length;
	int fds[MESSAGE_MAX_FDS];
	size_t fd_count;
};

/* A connected, close-on-exec pair. */
MUST_CHECK int message_pair(int pair[2]);

/* `flags` is 0 or MSG_DONTWAIT. The descriptors stay the caller's. */
MUST_CHECK int message_send(int fd, const struct message *message, int flags);

/*
 * On entry `payload` and `length` give the buffer, and `fd_count` the most descriptors to accept.
 * Returns 1 for a message, whose descriptors the caller then owns; 0 at the end; -1 with EPROTO
 * for a message that is too short, too long or brings too many descriptors, and with EMFILE for one
 * whose descriptors this process has no room for. Either message is dropped.
 */
MUST_CHECK int message_receive(int fd, struct message *message, int flags);

/* Closes the descriptors that were not taken with take_fd(). */
void message_close_fds(struct message *message);
