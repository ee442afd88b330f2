/*
 * Reading and writing a standard descriptor without blocking and without setting O_NONBLOCK, which
 * the caller's other processes would see, and which would stay set if we were killed.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum stdio_method {
	STDIO_UNEXAMINED,
	STDIO_DIRECT,   /* a file, which never waits for another process */
	STDIO_SOCKET,   /* each call can ask not to block */
	STDIO_REOPENED, /* a pipe or terminal that we opened anew, with flags of our own */
	STDIO_POLLED,   /* one that we could not: ask poll(), then move little */
};

/* Set `fd` and zero the rest. */
struct stdio_port {
	int fd; /* the caller's; poll this one */
	enum stdio_method method;
	int own_fd;
	bool is_pipe; /* known after the first read or write */
};

/* As read() and write() on a non-blocking descriptor. A port is used in one direction only. */
ssize_t stdio_port_read(struct stdio_port *port, void *out, size_t size);
ssize_t stdio_port_write(struct stdio_port *port, const void *data, size_t length);

void stdio_port_release(struct stdio_port *port);

/* Whether both lead to the same file, pipe or terminal. */
bool stdio_port_is_same(const struct stdio_port *a, const struct stdio_port *b);
