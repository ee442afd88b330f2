/* The options of every TCP socket that the gateway uses, on either side. */
#pragma once

#include "runtime/base/cleanup.h"

/*
 * From here on a plain close(), or the process's death, resets the connection: a stream that was
 * cut never looks complete. Accepted sockets inherit this from their listener. Sets errno.
 */
MUST_CHECK int tcp_socket_tune(int fd);

/*
 * Makes the coming close() an orderly one, which delivers all that was written. Only for when the
 * peer has closed too: a session's socket that is left to close later keeps its namespace alive.
 */
void tcp_socket_end_gently(int fd);
