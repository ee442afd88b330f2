#include "runtime/sandbox/mount_source.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_LINKS 40

struct walk {
	const struct environment *environment;
	int fd; /* how far it has come */
	int links;
};

static int cannot_open(struct error *err)
{
	if (error_is_shortage(errno))
		return error_sys(err, "cannot resolve it");
	error_set(err, ERROR_INVALID, "%s", strerror(errno));
	return error_remedy(err, "name a file or folder that exists on the manager's host");
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Returns 1 or 0. A source that is missing is left for its own mount to report. */
static int is_writable_source(const struct environment *environment, const struct stat *folder,
			      struct error *err)
{
	struct stat source;

	for (size_t i = 0; i < environment->mount_count; i++) {
		const struct host_mount *mount = &environment->mounts[i];

		if (mount->mode != MOUNT_RW && !mount->offered_rw)
			continue;
		if (stat(mount->source, &source) < 0) {
			if (errno != ENOENT)
				return error_sys(err, "cannot compare it with %s", mount->source);
		} else if (is_same(&source, folder)) {
			return 1;
		}
	}
	return 0;
}

static int check_link(const struct walk *walk, const char *name, struct error *err)
{
	AUTO_CLOSE int fd = openat(walk->fd, ".", O_PATH | O_CLOEXEC);

	for (struct stat folder, below = { 0 };; below = folder) {
		if (fd < 0 || fstat(fd, &folder) < 0)
			return cannot_open(err);
		if (is_same(&folder, &below))
			return 0;

		int is_writable = is_writable_source(walk->environment, &folder, err);
		if (is_writable < 0)
			return -1;
		if (is_writable)
			break;

		AUTO_CLOSE int below_fd = take_fd(&fd);
		fd = openat(below_fd, "..", O_PATH | O_CLOEXEC);
	}
	error_set(err, ERROR_FORBIDDEN,
		  "it leads through the link %s, which a session could have made in a rw mount",
		  name);
	return error_remedy(err, "if the link is yours, mount the path that it leads to");
}

static int follow(struct walk *walk, char *path, struct error *err);

static int step(struct walk *walk, const char *name, struct error *err)
{
	AUTO_CLOSE int fd = openat(walk->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX] = "";
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return cannot_open(err);
	if (!S_ISLNK(status.st_mode)) {
		close_fd(&walk->fd);
		walk->fd = take_fd(&fd);
		return 0;
	}
	errno = ELOOP;
	if (++walk->links > MAX_LINKS || readlinkat(fd, "", target, sizeof(target) - 1) < 0)
		return cannot_open(err);
	return check_link(walk, name, err) < 0 ? -1 : follow(walk, target, err);
}

static int follow(struct walk *walk, char *path, struct error *err)
{
	if (*path == '/' && step(walk, "/", err) < 0)
		return -1;
	for (const char *name; (name = strsep(&path, "/"));)
		if (*name && step(walk, name, err) < 0)
			return -1;
	return 0;
}

static int check_agreement(int walked_fd, int direct_fd, struct error *err)
{
	struct stat walked, direct;

	if (direct_fd < 0 || fstat(direct_fd, &direct) < 0 || fstat(walked_fd, &walked) < 0)
		return cannot_open(err);
	if (is_same(&walked, &direct))
		return 0;
	error_set(err, ERROR_INVALID,
		  "a link on its way has changed, or does not lead where it says");
	return error_remedy(err, "mount the path that it leads to");
}

/*
 * The kernel resolves it too, and first. Only that sets off automounts, and refuses the links that
 * fs.protected_symlinks and nosymfollow forbid.
 */
int mount_source_open(const struct environment *environment, const char *source, struct error *err)
{
	struct walk walk = { .environment = environment, .fd = AT_FDCWD };
	AUTO_FREE char *path = strdup(source);

	if (!path)
		return error_sys(err, "cannot resolve it");

	AUTO_CLOSE int direct_fd = open(source, O_PATH | O_CLOEXEC);
	int direct_errno = errno;
	int followed = follow(&walk, path, err);
	AUTO_CLOSE int fd = walk.fd;

	errno = direct_errno;
	return followed < 0 || check_agreement(fd, direct_fd, err) < 0 ? -1 : take_fd(&fd);
}
