/*
 * A path is resolved here, and not by the kernel, since a link may lead to what is yet to be made,
 * and since whiteouts and the limit on depth need the real path. The kernel then keeps the result
 * within the root all the same.
 */
#include "images/unpack/tree.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

#include "images/unpack/limits.h"
#include "images/unpack/path.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

/* As many as the kernel follows. */
#define MAX_LINKS 40

static void go_up(char *path)
{
	*(strrchr(path, '/') ?: path) = '\0';
}

static int resolve(const struct tree *tree, const char *path, char real[PATH_MAX], unsigned *links);

/* If `real` ends in a link, replaces that with where it leads. */
static int follow(const struct tree *tree, char real[PATH_MAX], unsigned *links)
{
	char target[PATH_MAX];
	ssize_t n = readlinkat(tree->root_fd, real, target, sizeof(target) - 1);

	if (n < 0)
		return errno == EINVAL || errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (++*links > MAX_LINKS) {
		errno = ELOOP;
		return -1;
	}
	target[n] = '\0';
	if (target[0] == '/')
		real[0] = '\0';
	go_up(real);
	return resolve(tree, target, real, links);
}

/* Goes along `path` from `real`. What does not exist is taken at its word. */
static int resolve(const struct tree *tree, const char *path, char real[PATH_MAX], unsigned *links)
{
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 1 && path[0] == '.')
			continue;
		if (length == 2 && path[0] == '.' && path[1] == '.')
			go_up(real);
		else if (path_append(real, path, length) < 0 || follow(tree, real, links) < 0)
			return -1;
	}
	return 0;
}

static int find_real_path(const struct tree *tree, const char *path, char real[PATH_MAX])
{
	unsigned links = 0, depth = 1;

	real[0] = '\0';
	if (resolve(tree, path, real, &links) < 0)
		return -1;
	for (const char *slash = real; (slash = strchr(slash, '/')); slash++)
		depth++;
	if (depth < UNPACK_MAX_DEPTH)
		return 0;
	errno = ENAMETOOLONG;
	return -1;
}

static int open_real(const struct tree *tree, const char *real)
{
	return file_open_in_root(tree->root_fd, *real ? real : ".", O_RDONLY | O_DIRECTORY, 0);
}

int tree_open(const struct tree *tree, const char *path)
{
	char real[PATH_MAX];

	return find_real_path(tree, path, real) < 0 ? -1 : open_real(tree, real);
}

static void restore_mtime(int dir_fd, struct timespec mtime)
{
	futimens(dir_fd, (struct timespec[]){ mtime, mtime });
}

/* Opens `real`, first making each directory on the way that is missing. */
static int make_real(struct tree *tree, const char *real)
{
	int fd = open_real(tree, real);
	if (fd >= 0 || errno != ENOENT || !*real)
		return fd;

	const char *slash = strrchr(real, '/');
	AUTO_FREE char *parent = strndup(real, slash ? slash - real : 0);
	AUTO_CLOSE int dir_fd = parent ? make_real(tree, parent) : -1;
	struct stat before;

	if (dir_fd < 0 || fstat(dir_fd, &before) < 0 ||
	    mkdirat(dir_fd, slash ? slash + 1 : real, 0755) < 0)
		return -1;
	tree->parents_made++;
	restore_mtime(dir_fd, before.st_mtim);
	return open_real(tree, real);
}

static int enter(struct tree *tree, const char *path, bool make)
{
	char *real = tree->current_path;
	struct stat info;

	/* Nothing done inside a directory can change where its real path leads. */
	if (tree->current_fd >= 0 && strcmp(real, path) == 0)
		return tree->current_fd;
	tree_leave(tree);
	if (find_real_path(tree, path, real) < 0)
		return -1;

	AUTO_CLOSE int fd = make ? make_real(tree, real) : open_real(tree, real);
	if (fd < 0 || fstat(fd, &info) < 0)
		return -1;
	tree->current_mtime = info.st_mtim;
	return tree->current_fd = take_fd(&fd);
}

int tree_enter(struct tree *tree, const char *path)
{
	return enter(tree, path, true);
}

int tree_enter_existing(struct tree *tree, const char *path)
{
	return enter(tree, path, false);
}

void tree_leave(struct tree *tree)
{
	if (tree->current_fd >= 0)
		restore_mtime(tree->current_fd, tree->current_mtime);
	close_fd(&tree->current_fd);
}
