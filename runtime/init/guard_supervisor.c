/*
 * The supervisor has the command's user and mounts, so the kernel's own checks hold for all that it
 * does. It judges a name by the real path of the folder that it has opened, and then acts in that
 * very folder. No folder can be moved to or from a place above a forbidden name, so that judgement
 * cannot go stale. It never opens a file that exists.
 */
#include "runtime/init/guard_supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/base/message.h"
#include "runtime/base/text.h"

#define MAX_LINKS 40

const struct guarded_call guarded_calls[] = {
	{ SYS_openat, GUARDED_OPEN, .folder = 1, .path = 2, .flags = 3, .mode = 4 },
	{ SYS_mkdirat, GUARDED_MKDIR, .folder = 1, .path = 2, .mode = 3 },
	{ SYS_mknodat, GUARDED_MKNOD, .folder = 1, .path = 2, .mode = 3 },
	{ SYS_symlinkat, GUARDED_SYMLINK, .old_path = 1, .folder = 2, .path = 3 },
	{ SYS_linkat, GUARDED_LINK, 3, 4, .old_folder = 1, .old_path = 2, .flags = 5 },
	{ SYS_renameat2, GUARDED_RENAME, 3, 4, .old_folder = 1, .old_path = 2, .flags = 5 },
#ifdef SYS_renameat
	{ SYS_renameat, GUARDED_RENAME, 3, 4, .old_folder = 1, .old_path = 2 },
#endif
#ifdef SYS_open
	{ SYS_open, GUARDED_OPEN, .path = 1, .flags = 2, .mode = 3 },
	{ SYS_creat, GUARDED_OPEN, .path = 1, .mode = 2 },
	{ SYS_mkdir, GUARDED_MKDIR, .path = 1, .mode = 2 },
	{ SYS_mknod, GUARDED_MKNOD, .path = 1, .mode = 2 },
	{ SYS_symlink, GUARDED_SYMLINK, .old_path = 1, .path = 2 },
	{ SYS_link, GUARDED_LINK, .old_path = 1, .path = 2 },
	{ SYS_rename, GUARDED_RENAME, .old_path = 1, .path = 2 },
#endif
	{ 0 },
};

/* Besides 0 and an errno. */
enum {
	LEFT_TO_KERNEL = -1,
	ANSWERED = -2,
};

static struct {
	struct guard guard;
	int pair[2]; /* the listener comes over it */
	int listener_fd;
	pthread_t thread;
	bool started;
} self;

struct request {
	struct seccomp_notif notice;
	const struct guarded_call *call;
};

struct place {
	int folder_fd;
	char name[PATH_MAX]; /* with any trailing slashes */
	char real[PATH_MAX];
};

static void leave(struct place *place)
{
	close_fd(&place->folder_fd);
}

static int number(const struct request *request, unsigned position, int fallback)
{
	return position ? (int)request->notice.data.args[position - 1] : fallback;
}

/* The read stops short at the end of a mapping. */
static int read_path(const struct request *request, unsigned position, char out[PATH_MAX])
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	struct iovec theirs = { (void *)(uintptr_t)request->notice.data.args[position - 1],
				PATH_MAX };
	ssize_t length = process_vm_readv(request->notice.pid, &(struct iovec){ out, PATH_MAX }, 1,
					  &theirs, 1, 0);

	return length > 0 && memchr(out, '\0', length) ? 0 : -1;
}

static int open_descriptor(const struct request *request, int fd)
{
	char path[64];

	if (fd == AT_FDCWD)
		snprintf(path, sizeof(path), "/proc/%u/cwd", request->notice.pid);
	else
		snprintf(path, sizeof(path), "/proc/%u/fd/%d", request->notice.pid, fd);
	return open(path, O_PATH | O_CLOEXEC);
}

/* "self" is to mean the caller. */
static const char *as_caller(const struct request *request, const char *path, char out[PATH_MAX])
{
	static const char *const leads[][2] = { { "/proc/self/", "" },
						{ "/proc/thread-self/", "" },
						{ "/dev/fd/", "fd/" } };

	for (size_t i = 0; i < COUNT_OF(leads); i++)
		if (text_starts_with(path, leads[i][0]) &&
		    snprintf(out, PATH_MAX, "/proc/%u/%s%s", request->notice.pid, leads[i][1],
			     path + strlen(leads[i][0])) < PATH_MAX)
			return out;
	return path;
}

static int enter(struct place *place, int start_fd, const char *path)
{
	char folder[PATH_MAX], link[32];
	size_t end = strlen(path);

	while (end > 0 && path[end - 1] == '/')
		end--;

	size_t start = end;
	while (start > 0 && path[start - 1] != '/')
		start--;
	snprintf(folder, sizeof(folder), "%.*s.", (int)start, path);
	text_copy(place->name, sizeof(place->name), path + start);
	place->folder_fd = end ? openat(start_fd, folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (place->folder_fd < 0)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", place->folder_fd);

	ssize_t length = readlink(link, place->real, PATH_MAX);
	if (length <= 0 || length + 1 + (end - start) >= PATH_MAX)
		return -1;
	length -= length == 1;
	snprintf(place->real + length, PATH_MAX - length, "/%.*s", (int)(end - start),
		 path + start);
	return 0;
}

static int find(struct place *place, const struct request *request, unsigned folder,
		unsigned position)
{
	char path[PATH_MAX], rewritten[PATH_MAX];

	if (read_path(request, position, path) < 0)
		return -1;

	AUTO_CLOSE int start_fd =
		*path == '/' ? -1 : open_descriptor(request, number(request, folder, AT_FDCWD));
	return enter(place, start_fd, as_caller(request, path, rewritten));
}

static int adopt_umask(const struct request *request)
{
	char path[64], status[256];

	snprintf(path, sizeof(path), "/proc/%u/status", request->notice.pid);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, status, sizeof(status) - 1);
	if (length < 0)
		return -1;
	status[length] = '\0';

	const char *line = strstr(status, "\nUmask:");
	if (!line)
		return -1;
	umask(strtoul(line + strlen("\nUmask:"), NULL, 8));
	return 0;
}

static int outcome(int result)
{
	return result < 0 ? errno : 0;
}

static bool exists(const struct place *place, int flags)
{
	struct stat status;

	return fstatat(place->folder_fd, place->name, &status, flags) == 0;
}

/* An open may create the file that a dangling link names. */
static int follow_links(struct place *place)
{
	char target[PATH_MAX];

	for (int i = 0; i < MAX_LINKS; i++) {
		ssize_t length = readlinkat(place->folder_fd, place->name, target, PATH_MAX - 1);

		if (length < 0)
			return 0;
		target[length] = '\0';

		AUTO_CLOSE int start_fd = take_fd(&place->folder_fd);
		if (enter(place, start_fd, target) < 0)
			return -1;
	}
	return -1;
}

static int create_file(const struct request *request, struct place *place)
{
	int flags = number(request, request->call->flags, O_CREAT | O_WRONLY | O_TRUNC);

	if (flags & O_PATH || exists(place, 0) ||
	    (!(flags & (O_EXCL | O_NOFOLLOW)) && follow_links(place) < 0))
		return LEFT_TO_KERNEL;
	if (guard_forbids(&self.guard, place->real, false))
		return EACCES;

	AUTO_CLOSE int fd = openat(place->folder_fd, place->name, flags | O_EXCL | O_CLOEXEC,
				   number(request, request->call->mode, 0));
	if (fd < 0)
		return errno == EEXIST || errno == ENOENT ? LEFT_TO_KERNEL : errno;

	struct seccomp_notif_addfd gift = { .id = request->notice.id,
					    .flags = SECCOMP_ADDFD_FLAG_SEND,
					    .srcfd = fd,
					    .newfd_flags = flags & O_CLOEXEC };
	return ioctl(self.listener_fd, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) < 0 ? errno : ANSWERED;
}

static int rename_to(const struct request *request, const struct place *place)
{
	const struct guarded_call *call = request->call;
	CLEANUP(leave) struct place old = { .folder_fd = -1 };

	if (find(&old, request, call->old_folder, call->old_path) < 0)
		return LEFT_TO_KERNEL;
	if (guard_forbids(&self.guard, old.real, true) ||
	    guard_forbids(&self.guard, place->real, true))
		return EACCES;
	return outcome(renameat2(old.folder_fd, old.name, place->folder_fd, place->name,
				 number(request, call->flags, 0)));
}

static int link_to(const struct request *request, const struct place *place)
{
	const struct guarded_call *call = request->call;
	CLEANUP(leave) struct place old = { .folder_fd = -1 };
	int flags = number(request, call->flags, 0);
	char path[PATH_MAX];

	if (flags & AT_EMPTY_PATH && read_path(request, call->old_path, path) == 0 && !*path) {
		snprintf(path, sizeof(path), "/proc/%u/fd/%d", request->notice.pid,
			 number(request, call->old_folder, -1));
		return outcome(
			linkat(AT_FDCWD, path, place->folder_fd, place->name, AT_SYMLINK_FOLLOW));
	}
	if (find(&old, request, call->old_folder, call->old_path) < 0)
		return LEFT_TO_KERNEL;
	return outcome(linkat(old.folder_fd, old.name, place->folder_fd, place->name, flags));
}

static int make_entry(const struct request *request, const struct place *place)
{
	enum guarded_action action = request->call->action;
	mode_t mode = number(request, request->call->mode, 0);
	char target[PATH_MAX];

	if (guard_forbids(&self.guard, place->real, action != GUARDED_MKDIR))
		return exists(place, AT_SYMLINK_NOFOLLOW) ? EEXIST : EACCES;
	if (action == GUARDED_MKDIR)
		return outcome(mkdirat(place->folder_fd, place->name, mode));
	if (action == GUARDED_LINK)
		return link_to(request, place);
	if (action == GUARDED_MKNOD && (S_ISCHR(mode) || S_ISBLK(mode)))
		return EPERM;
	if (action == GUARDED_MKNOD)
		return outcome(mknodat(place->folder_fd, place->name, mode, 0));
	if (read_path(request, request->call->old_path, target) < 0)
		return LEFT_TO_KERNEL;
	return outcome(symlinkat(target, place->folder_fd, place->name));
}

static int perform(const struct request *request)
{
	const struct guarded_call *call = request->call;
	CLEANUP(leave) struct place place = { .folder_fd = -1 };

	/* The last check shows that the pid was the caller's throughout. */
	if (!call->action || find(&place, request, call->folder, call->path) < 0 ||
	    (call->mode && adopt_umask(request) < 0) ||
	    ioctl(self.listener_fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->notice.id) < 0)
		return LEFT_TO_KERNEL;
	if (call->action == GUARDED_OPEN)
		return create_file(request, &place);
	return call->action == GUARDED_RENAME ? rename_to(request, &place)
					      : make_entry(request, &place);
}

static void serve_one(void)
{
	struct request request = { .call = guarded_calls };

	if (ioctl(self.listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request.notice) < 0)
		return;
	while (request.call->action && request.call->number != request.notice.data.nr)
		request.call++;

	int result = perform(&request);
	struct seccomp_notif_resp reply = {
		.id = request.notice.id,
		.error = result > 0 ? -result : 0,
		.flags = result == LEFT_TO_KERNEL ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0,
	};
	if (result != ANSWERED)
		ioctl(self.listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

static void *serve(void *unused)
{
	struct pollfd watched = { .fd = self.listener_fd, .events = POLLIN };

	while (poll(&watched, 1, -1) < 0 || !(watched.revents & POLLHUP))
		if (watched.revents & POLLIN)
			serve_one();
	return NULL;
}

int guard_supervisor_prepare(struct error *err)
{
	if (message_pair(self.pair) < 0)
		return error_sys(err, "cannot supervise the command's new files");
	return guard_load(&self.guard, err);
}

int guard_supervisor_submit(struct error *err)
{
	return guard_enter(&self.guard, self.pair[1], err);
}

int guard_supervisor_start(struct error *err)
{
	struct message message = { .fd_count = 1 };

	close_fd(&self.pair[1]);
	if (message_receive(self.pair[0], &message, 0) <= 0 || message.fd_count != 1)
		return error_set(err, ERROR_INTERNAL, "the command ended before it was confined");
	close_fd(&self.pair[0]);
	self.listener_fd = message.fds[0];
	errno = pthread_create(&self.thread, NULL, serve, NULL);
	self.started = errno == 0;
	return self.started ? 0 : error_sys(err, "cannot supervise the command's new files");
}

void guard_supervisor_wait(void)
{
	if (!self.started)
		return;

	/* A zombie would count as a process that is left. */
	signal(SIGCHLD, SIG_IGN);
	while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
		continue;
	pthread_join(self.thread, NULL);
}
