#include "images/unpack/tree.h"

#include <fcntl.h>
#include <string.h>

#include "images/unpack/erase.h"
#include "runtime/base/file.h"
#include "runtime/base/text.h"

/* As many as the kernel follows. */
#define MAX_LINKS 40

int tree_open(const struct tree *tree, const char *path)
{
	return file_open_in_root(tree->root_fd, *path ? path : ".", O_RDONLY | O_DIRECTORY, 0);
}

static void restore_mtime(int dir_fd, struct timespec mtime)
{
	futimens(dir_fd, (struct timespec[]){ mtime, mtime });
}

static int make_parent(struct tree *tree, int dir_fd, const char *name)
{
	struct stat before;

	if (fstat(dir_fd, &before) < 0 || mkdirat(dir_fd, name, 0755) < 0)
		return -1;
	tree->parents_made++;
	restore_mtime(dir_fd, before.st_mtim);
	return 0;
}

static int make_path(struct tree *tree, const char *path, unsigned *links);

/* `name` in `dir_fd`, which is `parent`, is a link that leads to nothing yet. */
static int make_link_target(struct tree *tree, int dir_fd, const char *parent, const char *name,
			    unsigned *links)
{
	char target[PATH_MAX];
	AUTO_FREE char *path = NULL;
	ssize_t n = readlinkat(dir_fd, name, target, sizeof(target) - 1);

	if (n < 0)
		return -1;
	target[n] = '\0';
	if (++*links > MAX_LINKS) {
		errno = ELOOP;
		return -1;
	}
	if (asprintf(&path, "%s/%s", target[0] == '/' ? "" : parent, target) < 0) {
		path = NULL;
		return -1;
	}

	AUTO_CLOSE int fd = make_path(tree, path, links);
	return fd < 0 ? -1 : 0;
}

/* Opens `path`, first making each directory on the way that is missing. */
static int make_path(struct tree *tree, const char *path, unsigned *links)
{
	AUTO_CLOSE int fd = tree_open(tree, "");

	for (size_t start = 0, end; fd >= 0 && path[start += strspn(path + start, "/")];
	     start = end) {
		end = start + strcspn(path + start, "/");

		AUTO_CLOSE int dir_fd = take_fd(&fd);
		AUTO_FREE char *parent = strndup(path, start);
		AUTO_FREE char *prefix = strndup(path, end);
		if (!parent || !prefix)
			return -1;

		fd = tree_open(tree, prefix);
		if (fd >= 0 || errno != ENOENT)
			continue;
		if (make_parent(tree, dir_fd, prefix + start) == 0 ||
		    (errno == EEXIST &&
		     make_link_target(tree, dir_fd, parent, prefix + start, links) == 0))
			fd = tree_open(tree, prefix);
	}
	return take_fd(&fd);
}

int tree_enter(struct tree *tree, const char *path)
{
	struct stat info;
	unsigned links = 0;

	if (tree->current_fd >= 0 && !tree->stale && strcmp(tree->current_path, path) == 0)
		return tree->current_fd;
	tree_leave(tree);

	AUTO_CLOSE int fd = tree_open(tree, path);
	if (fd < 0 && errno == ENOENT)
		fd = make_path(tree, path, &links);
	if (fd < 0 || fstat(fd, &info) < 0)
		return -1;
	text_copy(tree->current_path, sizeof(tree->current_path), path);
	tree->current_mtime = info.st_mtim;
	tree->stale = false;
	return tree->current_fd = take_fd(&fd);
}

int tree_erase(struct tree *tree, const char *name)
{
	tree->stale = true;
	return erase_at(tree->current_fd, name);
}

void tree_leave(struct tree *tree)
{
	if (tree->current_fd >= 0)
		restore_mtime(tree->current_fd, tree->current_mtime);
	close_fd(&tree->current_fd);
}
