/* Connections from the manager to a session's loopback. These set errno. */
#pragma once

#include <stdint.h>

#include "runtime/base/cleanup.h"

/* Starts to connect a non-blocking socket of `family`, in the network namespace of `pidfd`. */
MUST_CHECK int port_socket_dial(int pidfd, int family, uint16_t port);

/* Once it is writable: whether a server accepted. */
MUST_CHECK int port_socket_check(int fd, uint16_t port);
