#include "runtime/init/tree_walk.h"

#include <archive.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "runtime/base/file.h"
#include "runtime/init/builtin.h"
#include "runtime/init/reach.h"

struct walk {
	const struct tree_visitor *visitor;
	struct archive_entry *entry;
	struct archive_entry_linkresolver *links;
	char name[PATH_MAX];
	char target[PATH_MAX];
};

static int visit(struct walk *walk, const struct stat *status, int fd, struct error *err)
{
	struct archive_entry *entry = archive_entry_clear(walk->entry), *spare;

	archive_entry_copy_stat(entry, status);
	archive_entry_copy_pathname(entry, walk->name);
	if (S_ISLNK(status->st_mode))
		archive_entry_copy_symlink(entry, walk->target);
	archive_entry_linkify(walk->links, &entry, &spare);
	return walk->visitor->visit(walk->visitor->context, entry,
				    archive_entry_hardlink(entry) ? -1 : fd, err);
}

static int walk_one(struct walk *walk, int dir_fd, const char *name, int depth, struct error *err);

static int walk_children(struct walk *walk, DIR *folder, int depth, struct error *err)
{
	size_t length = strlen(walk->name), room = sizeof(walk->name) - length;

	for (const struct dirent *child; (child = file_next_entry(folder));) {
		if ((size_t)snprintf(walk->name + length, room, "/%s", child->d_name) >= room)
			return builtin_refuse(err, ENAMETOOLONG,
					      "a path in the tree is over %d bytes", PATH_MAX - 1);
		if (walk_one(walk, dirfd(folder), child->d_name, depth + 1, err) < 0 &&
		    err->errnum != ENOENT)
			return -1;
	}
	return errno ? error_sys(err, "cannot list %.*s", (int)length, walk->name) : 0;
}

static int walk_folder(struct walk *walk, int dir_fd, const char *name, int depth,
		       struct error *err)
{
	AUTO_DIR DIR *folder = file_list_at(dir_fd, name);
	struct stat status;

	if (!folder || fstat(dirfd(folder), &status) < 0)
		return error_sys(err, "cannot open %s", walk->name);
	if (reach_check_depth(depth, err) < 0 || visit(walk, &status, -1, err) < 0)
		return -1;
	return reach_is_proc(dirfd(folder)) ? 0 : walk_children(walk, folder, depth, err);
}

static int walk_one(struct walk *walk, int dir_fd, const char *name, int depth, struct error *err)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if (fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot examine %s", walk->name);
	if (walk->visitor->refuses_mounts &&
	    reach_check_unmounted(dir_fd, name, walk->name, err) < 0)
		return -1;
	switch (status.st_mode & S_IFMT) {
	case S_IFDIR:
		return walk_folder(walk, dir_fd, name, depth, err);
	case S_IFREG:
		fd = reach_open_regular(dir_fd, name, walk->name, O_NOFOLLOW, &status, err);
		return fd < 0 ? -1 : visit(walk, &status, fd, err);
	case S_IFLNK:
		memset(walk->target, 0, sizeof(walk->target));
		if (readlinkat(dir_fd, name, walk->target, sizeof(walk->target) - 1) < 0)
			return error_sys(err, "cannot read the link %s", walk->name);
		return visit(walk, &status, -1, err);
	case S_IFIFO:
		return visit(walk, &status, -1, err);
	default:
		return 0;
	}
}

static void release(struct walk *walk)
{
	archive_entry_free(walk->entry);
	archive_entry_linkresolver_free(walk->links);
}

int tree_walk(const char *path, const struct tree_visitor *visitor, struct error *err)
{
	CLEANUP(release)
	struct walk walk = { .visitor = visitor,
			     .entry = archive_entry_new(),
			     .links = archive_entry_linkresolver_new(),
			     .name = "." };

	if (!walk.entry || !walk.links)
		return error_sys(err, "cannot read the tree");
	archive_entry_linkresolver_set_strategy(walk.links, ARCHIVE_FORMAT_TAR_GNUTAR);
	return walk_one(&walk, AT_FDCWD, path, 0, err);
}
