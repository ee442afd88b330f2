#include "runtime/manager/rootless.h"

#include <fcntl.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/base/unix_socket.h"
#include "runtime/confine/privilege.h"
#include "runtime/confine/subordinate_ids.h"

/* The ways in which distributions keep user namespaces from ordinary users. */
static const struct {
	const char *path;
	char value;
	const char *cause, *remedy;
} restrictions[] = {
	{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", '1',
	  "AppArmor lets only programs with a profile use user namespaces, as on Ubuntu 24.04 "
	  "and later (kernel.apparmor_restrict_unprivileged_userns is 1)",
	  "as root, give sessiond a profile with the rule `userns,` and load it with "
	  "apparmor_parser; docs/rootless.md has one to copy" },
	{ "/proc/sys/kernel/unprivileged_userns_clone", '0',
	  "this host keeps user namespaces from ordinary users",
	  "as root, set the sysctl kernel.unprivileged_userns_clone to 1" },
	{ "/proc/sys/user/max_user_namespaces", '0', "this host allows no user namespaces",
	  "as root, set the sysctl user.max_user_namespaces above 0" },
};

/* AppArmor lets the namespace be made and refuses what follows, so any step may be the one. */
static int explain_refusal(const char *step, struct error *err)
{
	char value[32];

	error_sys(err, "cannot %s", step);
	err->code = ERROR_UNSUPPORTED;
	for (size_t i = 0; i < COUNT_OF(restrictions); i++) {
		if (file_read_at(AT_FDCWD, restrictions[i].path, value, sizeof(value)) > 0 &&
		    value[0] == restrictions[i].value) {
			error_prefix(err, "%s", restrictions[i].cause);
			return error_remedy(err, "%s", restrictions[i].remedy);
		}
	}
	return error_remedy(err,
			    "run it outside any container, chroot or sandbox that forbids user "
			    "namespaces, or as root");
}

/* The parent of the user namespace of the init that listens on `name`. */
static int open_through_init(int run_fd, const char *name)
{
	AUTO_CLOSE int fd = unix_socket_connect(run_fd, name, SOCK_SEQPACKET | SOCK_NONBLOCK);
	struct ucred peer = { 0 };
	struct pollfd hang_up = { .fd = fd };
	char path[64];

	if (fd < 0 ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0)
		return -1;
	snprintf(path, sizeof(path), "/proc/%d/ns/user", peer.pid);

	/* If the socket is still up, the pid was still init's when we opened it. */
	AUTO_CLOSE int session_fd = open(path, O_RDONLY | O_CLOEXEC);
	if (session_fd < 0 || poll(&hang_up, 1, 0) != 0)
		return -1;
	return ioctl(session_fd, NS_GET_PARENT);
}

/* A manager has power only over namespaces beneath its own, so no new one would do. */
static int open_earlier_namespace(const struct state_directory *state)
{
	AUTO_DIR DIR *run = state ? file_list_at(state->fd, "run") : NULL;
	int fd = -1;

	for (struct dirent *entry; fd < 0 && run && (entry = file_next_entry(run));)
		fd = open_through_init(dirfd(run), entry->d_name);
	return fd;
}

static int map_own_id(const char *path, unsigned id)
{
	char line[32];

	snprintf(line, sizeof(line), "0 %u 1\n", id);
	return file_write_at(AT_FDCWD, path, line);
}

static int create_with_single_id(const struct subordinate_ids *ids, struct error *err)
{
	if (unshare(CLONE_NEWUSER) < 0)
		return explain_refusal("create a user namespace", err);
	if (file_write_at(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    map_own_id("/proc/self/uid_map", ids->uid) < 0 ||
	    map_own_id("/proc/self/gid_map", ids->gid) < 0)
		return explain_refusal("become root of a user namespace", err);
	return 0;
}

/* Stays outside, where newuidmap's setuid bit counts. It answers only with a failure. */
static _Noreturn void run_mapper(const struct subordinate_ids *ids, int fd)
{
	struct error err;
	char go;

	if (read(fd, &go, 1) != 1 || subordinate_ids_map(ids, getppid(), &err) == 0)
		_exit(EXIT_SUCCESS);
	_exit(file_write_all(fd, &err, sizeof(err)) < 0 ? 2 : EXIT_FAILURE);
}

static int create_with_range(const struct subordinate_ids *ids, struct error *err)
{
	int pair[2], outcome = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return error_sys(err, "cannot start newuidmap");

	AUTO_CLOSE int ours = pair[0], theirs = pair[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_sys(err, "cannot start newuidmap");
	if (pid == 0) {
		close(ours);
		run_mapper(ids, theirs);
	}
	close_fd(&theirs);
	if (unshare(CLONE_NEWUSER) < 0)
		outcome = explain_refusal("create a user namespace", err);
	else if (send(ours, "", 1, MSG_NOSIGNAL) < 0)
		outcome = error_sys(err, "cannot start newuidmap");
	else if (read(ours, err, sizeof(*err)) == sizeof(*err))
		outcome = -1;
	close_fd(&ours);
	waitpid(pid, NULL, 0);
	if (outcome == 0 && (geteuid() != 0 || getegid() != 0))
		return error_set(err, ERROR_INTERNAL, "newuidmap mapped no ids");
	return outcome;
}

static int enter_user_namespace(const struct state_directory *state, struct error *err)
{
	struct subordinate_ids ids = { .uid = geteuid(), .gid = getegid() };
	AUTO_CLOSE int earlier_fd = open_earlier_namespace(state);
	struct error why_not;

	if (earlier_fd >= 0)
		return setns(earlier_fd, CLONE_NEWUSER) < 0
			       ? explain_refusal("join the running sessions' user namespace", err)
			       : 0;
	if (subordinate_ids_find(&ids, &why_not) < 0)
		return create_with_single_id(&ids, err);
	return create_with_range(&ids, err);
}

int rootless_enter(struct state_directory *state, struct error *err)
{
	if (geteuid() != 0 && enter_user_namespace(state, err) < 0)
		return -1;
	privilege_examine();
	if (!privilege_held()->rootless)
		return 0;
	if (unshare(CLONE_NEWNS) < 0)
		return explain_refusal("make a mount namespace", err);
	if (!state)
		return 0;

	/* Only what was opened in this mount namespace can be mounted from it. */
	int fd = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return error_sys(err, "cannot open %s again", state->path);
	state->fd = fd;
	return 0;
}
