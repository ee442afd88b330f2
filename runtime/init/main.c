/*
 * session-init: pid 1 of a session. It forks a monitor for each command, reaps orphans, and waits
 * for the next manager if this one dies. When it exits the kernel ends the whole session.
 */
#include <iconv.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "runtime/base/message.h"
#include "runtime/init/command.h"
#include "runtime/init/monitor.h"

struct held_socket {
	char id[INIT_EXEC_ID_SIZE];
	int fd;
};

struct init {
	int control_fd;
	int children_fd;
	bool kept;
	size_t held_count;
	struct held_socket held[INIT_MAX_EXECS];
};

/*
 * libarchive asks for this to convert names. The C library's would load modules from the session's
 * files into our process; without it, names keep their bytes.
 */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
iconv_t iconv_open(const char *to, const char *from)
{
	errno = EINVAL;
	return (iconv_t)-1; // NOLINT(performance-no-int-to-ptr)
}

static void greet_manager(struct init *init)
{
	struct message ready = { .version = INIT_PROTOCOL_VERSION, .type = INIT_READY };
	int failed = 0;

	for (size_t i = 0; i < init->held_count && !failed; i++) {
		struct message held = { .version = INIT_PROTOCOL_VERSION,
					.type = INIT_HELD,
					.payload = init->held[i].id,
					.length = INIT_EXEC_ID_SIZE,
					.fds = { init->held[i].fd },
					.fd_count = 1 };

		failed = message_send(init->control_fd, &held, 0);
	}
	if (failed || message_send(init->control_fd, &ready, 0) < 0)
		shutdown(init->control_fd, SHUT_RDWR);
}

static void start_monitor(struct init *init, struct message *message)
{
	if (message->fd_count < 2)
		return;

	pid_t pid = fork();
	if (pid == 0)
		monitor_run(message->fds[0], message->fds[1]);
	if (pid < 0) {
		struct exec_failure failure;
		struct error err;

		error_sys(&err, "cannot start a process in the session");
		command_describe_failure(&failure, EXEC_STATUS_OUR_FAILURE, &err);
		monitor_report_failure(message->fds[0], &failure);
	} else if (message->fd_count > 2 && init->held_count < INIT_MAX_EXECS) {
		struct held_socket *held = &init->held[init->held_count++];

		memcpy(held->id, message->payload, sizeof(held->id));
		held->fd = take_fd(&message->fds[2]);
	}
}

static void release_socket(struct init *init, const char *id)
{
	for (size_t i = 0; i < init->held_count; i++) {
		if (memcmp(init->held[i].id, id, INIT_EXEC_ID_SIZE) == 0) {
			close(init->held[i].fd);
			init->held[i] = init->held[--init->held_count];
			return;
		}
	}
}

static void hear_manager(struct init *init)
{
	char id[INIT_EXEC_ID_SIZE] = { 0 };
	struct message message = { .payload = id, .length = sizeof(id), .fd_count = 3 };
	int received = message_receive(init->control_fd, &message, 0);

	if (received < 0 && (errno == EPROTO || errno == EMFILE || errno == ENOMEM))
		return;
	if (received <= 0)
		close_fd(&init->control_fd);
	else if (message.type == INIT_KEEP)
		init->kept = true;
	else if (message.type == INIT_QUIT)
		exit(EXIT_SUCCESS);
	else if (message.type == INIT_KILL_ALL)
		kill(-1, SIGKILL);
	else if (message.type == INIT_EXEC)
		start_monitor(init, &message);
	else if (message.type == INIT_RELEASE)
		release_socket(init, id);
	message_close_fds(&message);
}

/* Only the manager can reach the listener: its path is in the state directory. */
static void accept_manager(struct init *init)
{
	init->control_fd = accept4(INIT_FD_LISTENER, NULL, NULL, SOCK_CLOEXEC);
	if (init->control_fd >= 0)
		greet_manager(init);
}

static bool is_monitor(pid_t pid)
{
	/* Every command leaves init's session, and nothing can join it again. */
	return getsid(pid) == getpid();
}

static void reap(const struct init *init)
{
	struct signalfd_siginfo info;
	int status;

	if (read(init->children_fd, &info, sizeof(info)) < 0)
		return;

	/* A command that stops its monitor must not escape its timeout. */
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;)
		if (WIFSTOPPED(status) && is_monitor(pid))
			kill(pid, SIGCONT);
}

static int set_up(struct init *init)
{
	sigset_t all, children;

	sigfillset(&all);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	init->control_fd = INIT_FD_CONTROL;
	init->children_fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);

	/* Not dumpable: no command can trace us, or open our descriptors through /proc. */
	if (init->children_fd < 0 || prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ||
	    prctl(PR_SET_NAME, "session-init", 0, 0, 0) < 0 ||
	    sigprocmask(SIG_SETMASK, &all, NULL) < 0)
		return -1;

	/* Whoever listens is the peer that the next manager sees: that is how it finds our pid. */
	return listen(INIT_FD_LISTENER, SOMAXCONN);
}

int main(void)
{
	static struct init init;

	if (getpid() != 1 || set_up(&init) < 0) {
		fputs("session-init runs only as pid 1 of a session, started by sessiond\n",
		      stderr);
		return EXIT_FAILURE;
	}
	greet_manager(&init);
	while (init.control_fd >= 0 || init.kept) {
		struct pollfd watched[] = {
			{ init.children_fd, POLLIN, 0 },
			{ init.control_fd >= 0 ? init.control_fd : INIT_FD_LISTENER, POLLIN, 0 },
		};

		poll(watched, COUNT_OF(watched), -1);
		if (watched[0].revents)
			reap(&init);
		if (watched[1].revents && init.control_fd >= 0)
			hear_manager(&init);
		else if (watched[1].revents)
			accept_manager(&init);
	}
	return EXIT_SUCCESS;
}
