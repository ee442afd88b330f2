#include "cli/stdio_port.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "runtime/base/cleanup.h"

/* Opening /dev/ptmx or /dev/tty again could give another terminal; a terminal's own node cannot. */
static bool reopens_as_itself(int fd, const struct stat *status)
{
	unsigned device;

	return S_ISFIFO(status->st_mode) ||
	       (ioctl(fd, TIOCGDEV, &device) == 0 && device == status->st_rdev);
}

static enum stdio_method examine(struct stdio_port *port, int mode)
{
	int granted = fcntl(port->fd, F_GETFL) & O_ACCMODE;
	struct stat status;
	char path[32];

	/* With the wrong mode, let the call fail as it would for a local command. */
	if (fstat(port->fd, &status) < 0 || (granted != mode && granted != O_RDWR))
		return STDIO_DIRECT;
	port->is_pipe = S_ISFIFO(status.st_mode);
	if (S_ISSOCK(status.st_mode))
		return STDIO_SOCKET;
	if (!S_ISFIFO(status.st_mode) && !isatty(port->fd))
		return STDIO_DIRECT;
	if (!reopens_as_itself(port->fd, &status))
		return STDIO_POLLED;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", port->fd);
	port->own_fd = open(path, mode | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return port->own_fd < 0 ? STDIO_POLLED : STDIO_REOPENED;
}

static bool is_ready(int fd, short events)
{
	if (poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0)
		return true;
	errno = EAGAIN;
	return false;
}

ssize_t stdio_port_read(struct stdio_port *port, void *out, size_t size)
{
	if (port->method == STDIO_UNEXAMINED)
		port->method = examine(port, O_RDONLY);
	if (port->method == STDIO_SOCKET)
		return recv(port->fd, out, size, MSG_DONTWAIT);
	if (port->method == STDIO_POLLED && !is_ready(port->fd, POLLIN))
		return -1;
	return read(port->method == STDIO_REOPENED ? port->own_fd : port->fd, out, size);
}

ssize_t stdio_port_write(struct stdio_port *port, const void *data, size_t length)
{
	if (port->method == STDIO_UNEXAMINED)
		port->method = examine(port, O_WRONLY);
	if (port->method == STDIO_SOCKET)
		return send(port->fd, data, length, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (port->method == STDIO_POLLED && !is_ready(port->fd, POLLOUT))
		return -1;
	if (port->method == STDIO_POLLED && length > PIPE_BUF)
		length = PIPE_BUF;
	return write(port->method == STDIO_REOPENED ? port->own_fd : port->fd, data, length);
}

void stdio_port_release(struct stdio_port *port)
{
	if (port->method == STDIO_REOPENED)
		close_fd(&port->own_fd);
	port->method = STDIO_UNEXAMINED;
}

bool stdio_port_is_same(const struct stdio_port *a, const struct stdio_port *b)
{
	struct stat first, second;

	return fstat(a->fd, &first) == 0 && fstat(b->fd, &second) == 0 &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}
