#include "runtime/base/message.h"

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

union control {
	struct cmsghdr align;
	char bytes[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
};

int message_pair(int pair[2])
{
	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair);
}

int message_send(int fd, const struct message *message, int flags)
{
	uint16_t header[2] = { message->version, message->type };
	struct iovec parts[] = { { header, sizeof(header) },
				 { message->payload, message->length } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) };
	size_t fd_bytes = message->fd_count * sizeof(int);
	union control control = { .bytes = { 0 } };

	if (fd_bytes) {
		control.align = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fd_bytes),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(control.bytes + CMSG_LEN(0), message->fds, fd_bytes);
		packet.msg_control = control.bytes;
		packet.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	return TEMP_FAILURE_RETRY(sendmsg(fd, &packet, flags | MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int message_receive(int fd, struct message *message, int flags)
{
	uint16_t header[2];
	struct iovec parts[] = { { header, sizeof(header) },
				 { message->payload, message->length } };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = COUNT_OF(parts) };
	size_t most_fds = message->fd_count;
	union control control;
	ssize_t n;

	/* The kernel installs only as many descriptors as the buffer has room for. */
	if (message->fd_count) {
		packet.msg_control = control.bytes;
		packet.msg_controllen = CMSG_LEN(message->fd_count * sizeof(int));
	}
	message->fd_count = 0;

	/* ECONNRESET says once that the peer left input unread; what it sent is still queued. */
	do
		n = recvmsg(fd, &packet, flags | MSG_CMSG_CLOEXEC);
	while (n < 0 && (errno == EINTR || errno == ECONNRESET));
	if (n < 0)
		return -1;

	struct cmsghdr *rights = CMSG_FIRSTHDR(&packet);
	if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
		message->fd_count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(message->fds, CMSG_DATA(rights), message->fd_count * sizeof(int));
	}
	if (n < (ssize_t)sizeof(header) || packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) {
		/* With room left in the buffer, it was this process that had none. */
		bool is_shortage = n >= (ssize_t)sizeof(header) &&
				   !(packet.msg_flags & MSG_TRUNC) && message->fd_count < most_fds;

		message_close_fds(message);
		errno = is_shortage ? EMFILE : EPROTO;
		return n == 0 ? 0 : -1;
	}
	message->version = header[0];
	message->type = header[1];
	message->length = n - sizeof(header);
	return 1;
}

void message_close_fds(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_fd(&message->fds[i]);
	message->fd_count = 0;
}
