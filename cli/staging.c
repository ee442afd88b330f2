#include "cli/staging.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "runtime/base/file.h"
#include "runtime/base/process.h"

/* NOLINTBEGIN(misc-no-recursion): a staged tree is at most TREE_MAX_DEPTH deep. */
static void remove_tree(int dir_fd, const char *name)
{
	if (unlinkat(dir_fd, name, 0) == 0)
		return;

	AUTO_DIR DIR *dir = file_list_at(dir_fd, name);
	for (struct dirent *entry; dir && (entry = file_next_entry(dir));)
		remove_tree(dirfd(dir), entry->d_name);
	unlinkat(dir_fd, name, AT_REMOVEDIR);
}

struct spot {
	int dir_fd;
	const char *name;
};

/* With `apply` false it only looks for what would stop it. */
static int merge(struct spot from, struct spot to, bool apply, struct error *err)
{
	struct stat new, old;
	bool exists = fstatat(to.dir_fd, to.name, &old, AT_SYMLINK_NOFOLLOW) == 0;

	if ((!exists && errno != ENOENT) ||
	    fstatat(from.dir_fd, from.name, &new, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot examine %s", to.name);
	if (exists && S_ISDIR(old.st_mode) != S_ISDIR(new.st_mode))
		return error_set(err, ERROR_CONFLICT, "%s is a folder %s, and not %s", to.name,
				 S_ISDIR(old.st_mode) ? "here" : "in the session",
				 S_ISDIR(old.st_mode) ? "in the session" : "here");
	if (!exists || !S_ISDIR(old.st_mode)) {
		if (apply ? renameat(from.dir_fd, from.name, to.dir_fd, to.name) < 0
			  : faccessat(to.dir_fd, ".", W_OK, AT_EACCESS) < 0)
			return error_sys(err, "cannot write %s", to.name);
		return 0;
	}

	AUTO_DIR DIR *source = file_list_at(from.dir_fd, from.name);
	AUTO_CLOSE int target =
		openat(to.dir_fd, to.name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (!source || target < 0)
		return error_sys(err, "cannot open %s", to.name);
	if (old.st_dev != new.st_dev) {
		error_set(err, ERROR_CONFLICT, "%s is on another filesystem", to.name);
		return error_remedy(err, "copy that folder by itself");
	}
	for (struct dirent *entry; (entry = file_next_entry(source));)
		if (merge((struct spot){ dirfd(source), entry->d_name },
			  (struct spot){ target, entry->d_name }, apply, err) < 0)
			return -1;
	return errno ? error_sys(err, "cannot list %s", to.name) : 0;
}
/* NOLINTEND(misc-no-recursion) */

int staging_commit(const struct staging *staging, int dir_fd, const char *name, struct error *err)
{
	struct spot from = { staging->fd, STAGED }, to = { dir_fd, name };

	return merge(from, to, false, err) < 0 ? -1 : merge(from, to, true, err);
}

static _Noreturn void sweep(int lifeline, int dir_fd, const char *name)
{
	char nothing;

	/* Out of reach of Ctrl-C, and holding no connection open. */
	setsid();
	if (process_arrange_fds(3, (int[]){ lifeline, dir_fd }, 2) == 0 &&
	    TEMP_FAILURE_RETRY(read(3, &nothing, 1)) == 0)
		remove_tree(4, name);
	_exit(0);
}

int staging_open(struct staging *staging, int dir_fd, struct error *err)
{
	unsigned long long random;
	char name[32];
	int ends[2];

	*staging = (struct staging){ .fd = -1, .lifeline = -1 };
	if (getrandom(&random, sizeof(random), 0) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return error_sys(err, "cannot prepare the download");
	snprintf(name, sizeof(name), ".sessionctl-%016llx", random);

	staging->lifeline = ends[1];
	staging->sweeper = fork();
	if (staging->sweeper == 0) {
		close(ends[1]);
		sweep(ends[0], dir_fd, name);
	}
	close_fd(&ends[0]);
	if (staging->sweeper < 0)
		return error_sys(err, "cannot prepare the download");
	if (mkdirat(dir_fd, name, 0700) == 0)
		staging->fd = openat(dir_fd, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return staging->fd < 0 ? error_sys(err, "cannot write in the destination's folder") : 0;
}

void staging_close(struct staging *staging)
{
	close_fd(&staging->fd);
	close_fd(&staging->lifeline);
	if (staging->sweeper > 0)
		TEMP_FAILURE_RETRY(waitpid(staging->sweeper, NULL, 0));
}
