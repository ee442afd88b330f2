#include "netns/tcp_socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

static const struct {
	int level, name, value;
} options[] = {
	/* The sender has made its own choice; a second Nagle delay would only add to it. */
	{ SOL_TCP, TCP_NODELAY, 1 },

	/* A peer that does not read pins this much of the host's memory, not megabytes. */
	{ SOL_TCP, TCP_NOTSENT_LOWAT, 128 * 1024 },

	/* A quiet stream has no time limit, so this is what finds a peer that has vanished. */
	{ SOL_SOCKET, SO_KEEPALIVE, 1 },
	{ SOL_TCP, TCP_KEEPIDLE, 60 },
	{ SOL_TCP, TCP_KEEPINTVL, 30 },
};

static int reset_on_close(int fd, int on)
{
	const struct linger linger = { .l_onoff = on };

	return setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger));
}

int tcp_socket_tune(int fd)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (setsockopt(fd, options[i].level, options[i].name, &options[i].value,
			       sizeof(int)) < 0)
			return -1;
	return reset_on_close(fd, 1);
}

void tcp_socket_end_gently(int fd)
{
	reset_on_close(fd, 0);
}
