#include "runtime/manager/state_directory.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "runtime/base/text.h"

#define REMEDY "name another with --root or SESSIONCTL_ROOT"

static int make_with_parents(const char *path)
{
	char parent[PATH_MAX];
	mode_t mask = umask(022);

	text_copy(parent, sizeof(parent), path);
	for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
		if (!slash[strspn(slash, "/")])
			break;
		*slash = '\0';
		mkdir(parent, 0755);
		*slash = '/';
	}
	umask(mask);
	return mkdir(path, 0700) < 0 && errno != EEXIST ? -1 : 0;
}

int state_directory_open(struct state_directory *state, const char *path, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (make_with_parents(path) == 0 && realpath(path, state->path))
		fd = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0) {
		error_sys(err, "cannot use %s as the state directory", path);
		return error_remedy(err, REMEDY);
	}
	if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH)) {
		error_set(err, ERROR_FORBIDDEN, "other users can change the state directory %s",
			  state->path);
		return error_remedy(err, "chown it to uid %u and chmod go-w it, or " REMEDY,
				    geteuid());
	}
	state->fd = take_fd(&fd);
	return 0;
}

int state_directory_lock(const struct state_directory *state, struct error *err)
{
	if (flock(state->fd, LOCK_EX | LOCK_NB) == 0)
		return 1;
	return errno == EWOULDBLOCK ? 0 : error_sys(err, "cannot lock %s", state->path);
}

int state_directory_write_pid(const struct state_directory *state, struct error *err)
{
	AUTO_CLOSE int fd = openat(state->fd, STATE_PID_FILE,
				   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);

	if (fd < 0 || dprintf(fd, "%d\n", getpid()) < 0)
		return error_sys(err, "cannot write %s/" STATE_PID_FILE, state->path);
	return 0;
}

int state_directory_folder(const struct state_directory *state, const char *name, struct error *err)
{
	int fd = -1;

	if (mkdirat(state->fd, name, 0700) == 0 || errno == EEXIST)
		fd = openat(state->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? error_sys(err, "cannot make %s/%s", state->path, name) : fd;
}

void state_directory_cgroup_name(const struct state_directory *state, char out[NAME_MAX])
{
	struct stat status = { 0 };

	fstat(state->fd, &status);
	snprintf(out, NAME_MAX, "sessiond-%jx.%jx", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino);
}
