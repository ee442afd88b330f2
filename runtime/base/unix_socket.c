#include "runtime/base/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

/* An address holds only 107 bytes, so the directory is named through its descriptor. */
static struct sockaddr_un address_at(int dir_fd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dir_fd, name);
	return address;
}

int unix_socket_bind(int dir_fd, const char *name, int type)
{
	struct sockaddr_un address = address_at(dir_fd, name);
	AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	if (fd < 0 || (unlinkat(dir_fd, name, 0) < 0 && errno != ENOENT) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}

int unix_socket_connect(int dir_fd, const char *name, int type)
{
	struct sockaddr_un address = address_at(dir_fd, name);
	AUTO_CLOSE int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&fd);
}
