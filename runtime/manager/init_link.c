#include "runtime/manager/init_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "runtime/base/message.h"
#include "runtime/base/unix_socket.h"
#include "runtime/init/command_spec.h"
#include "runtime/manager/authority.h"

_Static_assert(INIT_EXEC_ID_SIZE == IDENTIFIER_LENGTH, "init holds a whole id");

/* Room for a burst of INIT_MAX_EXECS messages, where the host's ceiling permits. */
#define SEND_BUFFER_SIZE (512 * 1024)

struct socket_name {
	char text[IDENTIFIER_SIZE + sizeof(".sock")];
};

static struct socket_name socket_name(const struct session *session)
{
	struct socket_name name;

	snprintf(name.text, sizeof(name.text), "%s.sock", session->id);
	return name;
}

static void adopt_socket(struct session *session, int fd)
{
	session->control_fd = fd;
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_SIZE }, sizeof(int));
}

static void write_image_defaults(struct command_writer *writer, const json_t *config)
{
	const char *user = json_text(config, "user", ""),
		   *folder = json_text(config, "working_dir", "");
	json_t *variable;
	size_t i;

	json_array_foreach(json_object_get(config, "env"), i, variable)
		command_writer_add(writer, COMMAND_VARIABLE, "%s", json_string_value(variable));
	if (*user)
		command_writer_add(writer, COMMAND_USER, "%s", user);
	if (*folder)
		command_writer_add(writer, COMMAND_DIRECTORY, "%s", folder);
}

/* Init keeps the values in memory, so they survive the manager and never reach a disk. */
static int write_defaults(const struct session *session, struct error *err)
{
	struct command_writer writer = { 0 };
	const char *name;
	json_t *value;

	if (session->environment->exec != EXEC_ANY)
		command_writer_add(&writer, COMMAND_LAST, "%s", "");
	if (session->environment->host_view.on) {
		command_writer_add(&writer, COMMAND_GUARDED, "%s", "");
		command_writer_add(&writer, COMMAND_DIRECTORY, "%s",
				   session->environment->host_view.cwd);
	}
	write_image_defaults(&writer, session->image.config);
	authority_write_variables(session, &writer);
	json_object_foreach(session->environment->env, name, value)
		command_writer_add(&writer, COMMAND_VARIABLE, "%s=%s", name,
				   json_string_value(value));
	return command_writer_finish(&writer, err);
}

int init_link_prepare(struct session *session, struct init_handover *handover, struct error *err)
{
	int pair[2];

	if (message_pair(pair) < 0)
		return error_sys(err, "cannot make the session's control socket");
	adopt_socket(session, pair[0]);
	handover->control_fd = pair[1];
	handover->listener_fd = unix_socket_bind(session->manager->run_fd,
						 socket_name(session).text, SOCK_SEQPACKET);
	if (handover->listener_fd < 0)
		return error_sys(err, "cannot make the session's socket in the state directory");
	handover->variables_fd = write_defaults(session, err);
	return handover->variables_fd < 0 ? -1 : 0;
}

void init_link_close_handover(struct init_handover *handover)
{
	close_fd(&handover->control_fd);
	close_fd(&handover->listener_fd);
	close_fd(&handover->variables_fd);
}

int init_link_reconnect(struct session *session, struct error *err)
{
	int fd = unix_socket_connect(session->manager->run_fd, socket_name(session).text,
				     SOCK_SEQPACKET | SOCK_NONBLOCK);
	struct ucred peer = { 0 };

	if (fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
		return error_set(err, ERROR_NOT_FOUND, "its init is gone");
	if (fd < 0)
		return error_sys(err, "cannot reach its init");
	adopt_socket(session, fd);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0 ||
	    peer.pid <= 0)
		return error_set(err, ERROR_UNSUPPORTED, "its init is in another pid namespace");

	AUTO_CLOSE int pidfd = syscall(SYS_pidfd_open, peer.pid, 0);
	if (pidfd < 0 && errno != ESRCH)
		return error_sys(err, "cannot watch its init");

	/* If the socket is still up, the pid was still init's when we opened it. */
	if (pidfd < 0 || poll(&(struct pollfd){ .fd = fd }, 1, 0) != 0)
		return error_set(err, ERROR_NOT_FOUND, "its init is gone");
	session->pid = peer.pid;
	session->pidfd = take_fd(&pidfd);
	return 0;
}

int init_link_remove_socket(const struct session *session, struct error *err)
{
	if (unlinkat(session->manager->run_fd, socket_name(session).text, 0) < 0 && errno != ENOENT)
		return error_sys(err, "cannot remove its socket from the state directory");
	return 0;
}

int init_link_open_proc(const struct session *session, const char *name, int flags,
			struct error *err)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", session->pid, name);

	/* If init is alive after the open, the number was still its own. */
	AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC);
	if (poll(&(struct pollfd){ .fd = session->pidfd, .events = POLLIN }, 1, 0) != 0)
		return error_set(err, ERROR_SESSION_ENDED, "session %s is ending", session->id);
	return fd < 0 ? error_sys(err, "cannot open %s", path) : take_fd(&fd);
}

static int send_to_init(struct session *session, struct message *message, const char *exec_id,
			struct error *err)
{
	message->version = INIT_PROTOCOL_VERSION;
	message->payload = (void *)exec_id;
	message->length = exec_id ? INIT_EXEC_ID_SIZE : 0;
	if (message_send(session->control_fd, message, MSG_DONTWAIT) == 0)
		return 0;
	if (errno == EPIPE || errno == ECONNRESET)
		return error_set(err, ERROR_SESSION_ENDED, "session %s has just ended",
				 session->id);
	if (errno != EAGAIN)
		return error_sys(err, "cannot reach session %s", session->id);
	error_set(err, ERROR_LIMIT, "session %s is too busy to take another command", session->id);
	return error_remedy(err, "try again, or give it more CPU");
}

int init_link_tell(struct session *session, enum init_message type, const char *exec_id,
		   struct error *err)
{
	return send_to_init(session, &(struct message){ .type = type }, exec_id, err);
}

int init_link_exec(struct session *session, const char *exec_id, int monitor_fd, int spec_fd,
		   int held_fd, struct error *err)
{
	struct message message = { .type = INIT_EXEC,
				   .fds = { monitor_fd, spec_fd, held_fd },
				   .fd_count = held_fd < 0 ? 2 : 3 };

	return send_to_init(session, &message, exec_id, err);
}

int init_link_hear(struct session *session, struct init_news *news)
{
	*news = (struct init_news){ .fd = -1 };

	struct message message = { .payload = news->exec_id,
				   .length = INIT_EXEC_ID_SIZE,
				   .fd_count = 1 };
	int received = message_receive(session->control_fd, &message, MSG_DONTWAIT);

	if (received <= 0)
		return received < 0 && errno == EAGAIN ? 0 : -1;
	news->type = message.type;
	if (message.fd_count)
		news->fd = message.fds[0];
	return message.version <= INIT_PROTOCOL_VERSION ? 1 : -1;
}
