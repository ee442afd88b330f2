#include "images/unpack/walk.h"

#include <fcntl.h>
#include <string.h>

#include "images/unpack/limits.h"
#include "images/unpack/metadata.h"
#include "images/unpack/path.h"

struct walk {
	walk_visitor *visit;
	void *context;
	char path[PATH_MAX];
};

int walk_open(const struct walk_entry *entry)
{
	return openat(entry->dir_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int walk_at(struct walk *walk, int dir_fd, const char *name, unsigned depth,
		   struct error *err);

static int walk_child(struct walk *walk, int dir_fd, const char *name, unsigned depth,
		      struct error *err)
{
	size_t length = strlen(walk->path);

	if (depth > UNPACK_MAX_DEPTH || path_append(walk->path, name, strlen(name)) < 0)
		return error_set(err, ERROR_INVALID, "a path under /%.150s is too long or too deep",
				 walk->path);

	int result = walk_at(walk, dir_fd, name, depth, err);
	walk->path[length] = '\0';
	return result;
}

static int walk_contents(struct walk *walk, const struct walk_entry *entry, unsigned depth,
			 struct error *err)
{
	const struct timespec mtime = entry->info.st_mtim;
	AUTO_FREE struct dirent **children = NULL;
	AUTO_CLOSE int fd = walk_open(entry);
	int count = fd < 0 ? -1 : scandirat(fd, ".", &children, is_child, alphasort);
	int result = count < 0 ? error_sys(err, "cannot list /%.150s", walk->path) : 0;

	for (int i = 0; i < count; i++) {
		if (result == 0)
			result = walk_child(walk, fd, children[i]->d_name, depth + 1, err);
		free(children[i]);
	}

	struct stat now;
	if (result == 0 && fstat(fd, &now) == 0 && memcmp(&now.st_mtim, &mtime, sizeof(mtime)) != 0)
		futimens(fd, (struct timespec[]){ mtime, mtime });
	return result;
}

static int walk_at(struct walk *walk, int dir_fd, const char *name, unsigned depth,
		   struct error *err)
{
	struct walk_entry entry = { .dir_fd = dir_fd, .name = name, .path = walk->path };

	if (fstatat(dir_fd, name, &entry.info, AT_SYMLINK_NOFOLLOW) < 0)
		return error_sys(err, "cannot examine /%.150s", walk->path);
	if (walk->visit(walk->context, &entry, err) < 0)
		return error_prefix(err, "/%.150s", walk->path);
	return S_ISDIR(entry.info.st_mode) ? walk_contents(walk, &entry, depth, err) : 0;
}

int walk_tree(int root_fd, walk_visitor *visit, void *context, struct error *err)
{
	return walk_at(&(struct walk){ .visit = visit, .context = context }, root_fd, ".", 0, err);
}

static int read_details(const struct walk_entry *entry, struct archive_entry *header)
{
	char target[PATH_MAX] = "";

	if (S_ISLNK(entry->info.st_mode)) {
		if (readlinkat(entry->dir_fd, entry->name, target, sizeof(target) - 1) < 0)
			return -1;
		archive_entry_copy_symlink(header, target);
	}
	if (!S_ISREG(entry->info.st_mode) && !S_ISDIR(entry->info.st_mode))
		return 0;

	AUTO_CLOSE int fd = walk_open(entry);
	return fd < 0 ? -1 : metadata_read_attributes(fd, header);
}

struct archive_entry *walk_describe(const struct walk_entry *entry, struct error *err)
{
	AUTO_HEADER struct archive_entry *header = archive_entry_new();

	if (!header || read_details(entry, header) < 0) {
		error_sys(err, "cannot read it");
		return NULL;
	}
	archive_entry_copy_pathname(header, *entry->path ? entry->path : ".");
	archive_entry_copy_stat(header, &entry->info);
	archive_entry_unset_atime(header);
	archive_entry_unset_ctime(header);
	return take_ptr(&header);
}
