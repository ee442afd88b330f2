/*
 * A folder gets its mode and time when its entry comes, and has them put back after each change to
 * what it holds. So nothing is remembered, however large the tree.
 */
#include "runtime/init/tree_build.h"

#include <fcntl.h>
#include <string.h>

#include "runtime/init/builtin.h"
#include "runtime/init/draft.h"
#include "runtime/init/reach.h"

#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* An entry's place in the draft: the folder that holds it, and its name there. */
struct spot {
	int folder_fd;
	char name[NAME_MAX + 1];
};

static void leave(struct spot *spot)
{
	close_fd(&spot->folder_fd);
}

int tree_build_set_mode(int dir_fd, const char *name, mode_t mode)
{
	if (fchmodat(dir_fd, name, mode & ALLPERMS, 0) == 0)
		return 0;
	return errno == EPERM ? fchmodat(dir_fd, name, mode & (ACCESSPERMS | S_ISVTX), 0) : -1;
}

static int begin_change(int folder_fd, struct stat *before)
{
	if (fstat(folder_fd, before) < 0)
		return -1;
	return before->st_mode & S_IWUSR ? 0 : fchmodat(folder_fd, ".", S_IRWXU, 0);
}

static int end_change(int folder_fd, const struct stat *before)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, before->st_mtim };

	if (utimensat(folder_fd, ".", times, 0) < 0)
		return -1;
	return before->st_mode & S_IWUSR ? 0 : tree_build_set_mode(folder_fd, ".", before->st_mode);
}

static int descend(struct spot *spot, bool makes)
{
	AUTO_CLOSE int parent_fd = take_fd(&spot->folder_fd);
	struct stat before;

	spot->folder_fd = openat(parent_fd, spot->name, FOLDER_FLAGS);
	if (spot->folder_fd < 0 && errno == ENOENT && makes &&
	    begin_change(parent_fd, &before) == 0 && mkdirat(parent_fd, spot->name, 0755) == 0 &&
	    end_change(parent_fd, &before) == 0)
		spot->folder_fd = openat(parent_fd, spot->name, FOLDER_FLAGS);
	return spot->folder_fd < 0 ? -1 : 0;
}

static int explain_descent(const char *path, bool makes, struct error *err)
{
	if (errno == ENOTDIR || errno == ELOOP)
		return builtin_refuse(err, EINVAL, "the entry %s lies beneath a link or a file",
				      path);
	if (errno == ENOENT && !makes)
		return builtin_refuse(err, EINVAL,
				      "a hard link names %s, which no earlier entry is", path);
	return error_sys(err, "cannot write %s", path);
}

/* Returns how many names deep it is. */
static int find_spot(struct spot *spot, int draft_fd, const char *path, bool makes,
		     struct error *err)
{
	int depth = 0;

	*spot = (struct spot){ .folder_fd = openat(draft_fd, ".", FOLDER_FLAGS),
			       .name = DRAFT_TOP };
	if (spot->folder_fd < 0)
		return error_sys(err, "cannot write %s", path);
	if (strlen(path) >= PATH_MAX)
		return builtin_refuse(err, EINVAL, "an entry's path is over %d bytes",
				      PATH_MAX - 1);
	for (const char *next = path, *name; *(name = next + strspn(next, "/"));) {
		size_t length = strcspn(name, "/");

		next = name + length;
		if (length == 1 && *name == '.')
			continue;
		if (length == 2 && strncmp(name, "..", 2) == 0)
			return builtin_refuse(err, EINVAL, "the entry %s has \"..\" in its name",
					      path);
		if (length > NAME_MAX)
			return builtin_refuse(err, EINVAL,
					      "a name is over %d bytes, in the entry %s", NAME_MAX,
					      path);
		if (reach_check_depth(depth++, err) < 0)
			return -1;
		if (descend(spot, makes) < 0)
			return explain_descent(path, makes, err);
		snprintf(spot->name, sizeof(spot->name), "%.*s", (int)length, name);
	}
	return depth;
}

static int make_hard_link(const struct tree_builder *builder, const struct spot *spot,
			  const char *target, struct error *err)
{
	CLEANUP(leave) struct spot first = { .folder_fd = -1 };
	struct stat old, new;

	if (find_spot(&first, builder->draft_fd, target, false, err) < 0)
		return -1;
	if (fstatat(first.folder_fd, first.name, &new, AT_SYMLINK_NOFOLLOW) < 0)
		return explain_descent(target, false, err);
	if (S_ISDIR(new.st_mode))
		return builtin_refuse(err, EINVAL, "a hard link names the folder %s", target);

	/* tar writes a file that it was given twice as a link to itself. */
	if (fstatat(spot->folder_fd, spot->name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
	    old.st_ino == new.st_ino)
		return 0;
	unlinkat(spot->folder_fd, spot->name, 0);
	if (linkat(first.folder_fd, first.name, spot->folder_fd, spot->name, 0) < 0)
		return error_sys(err, "cannot link to %s", target);
	return 0;
}

static int set_metadata(const struct tree_builder *builder, const struct spot *spot,
			struct archive_entry *entry)
{
	const struct timespec times[] = {
		{ .tv_nsec = UTIME_OMIT },
		{ archive_entry_mtime(entry), archive_entry_mtime_nsec(entry) },
	};

	/* A host mount has room for only one owner. */
	if (builder->keeps_owners &&
	    fchownat(spot->folder_fd, spot->name, archive_entry_uid(entry),
		     archive_entry_gid(entry), AT_SYMLINK_NOFOLLOW) < 0 &&
	    errno != EOVERFLOW)
		return -1;
	if (archive_entry_filetype(entry) != AE_IFLNK &&
	    tree_build_set_mode(spot->folder_fd, spot->name, archive_entry_perm(entry)) < 0)
		return -1;
	return utimensat(spot->folder_fd, spot->name, times, AT_SYMLINK_NOFOLLOW);
}

/* Returns a regular file's descriptor in `fd`. */
static int make_node(const struct spot *spot, struct archive_entry *entry, int *fd)
{
	const char *target = archive_entry_symlink(entry);

	/* Only a folder outlasts this. */
	unlinkat(spot->folder_fd, spot->name, 0);
	switch (archive_entry_filetype(entry)) {
	case AE_IFDIR:
		return mkdirat(spot->folder_fd, spot->name, S_IRWXU) < 0 && errno != EEXIST ? -1
											    : 0;
	case AE_IFLNK:
		return symlinkat(target, spot->folder_fd, spot->name);
	case AE_IFIFO:
		return mkfifoat(spot->folder_fd, spot->name, 0600);
	default:
		*fd = openat(spot->folder_fd, spot->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			     0600);
		return *fd;
	}
}

static int check_kind(struct archive_entry *entry, const char *path, struct error *err)
{
	mode_t type = archive_entry_filetype(entry);
	const char *target = archive_entry_symlink(entry);

	if (type == AE_IFLNK && (!target || !*target))
		return builtin_refuse(err, EINVAL, "the link %s has no target", path);
	if (type == AE_IFREG || type == AE_IFDIR || type == AE_IFLNK || type == AE_IFIFO)
		return 0;
	return builtin_refuse(err, EINVAL, "the entry %s is a device or a socket", path);
}

static int make(const struct tree_builder *builder, const struct spot *spot,
		struct archive_entry *entry, struct error *err)
{
	const char *path = archive_entry_pathname(entry);
	AUTO_CLOSE int fd = -1;

	if (archive_entry_hardlink(entry))
		return make_hard_link(builder, spot, archive_entry_hardlink(entry), err);
	if (check_kind(entry, path, err) < 0)
		return -1;
	if (make_node(spot, entry, &fd) < 0)
		return errno == EEXIST
			       ? builtin_refuse(err, EINVAL, "the entry %s is a folder too", path)
			       : error_sys(err, "cannot write %s", path);
	if (fd >= 0 && builder->fill(builder->context, fd, err) < 0)
		return error_prefix(err, "%s", path);
	return set_metadata(builder, spot, entry) < 0 ? error_sys(err, "cannot write %s", path) : 0;
}

int tree_build_add(const struct tree_builder *builder, struct archive_entry *entry,
		   struct error *err)
{
	CLEANUP(leave) struct spot spot = { .folder_fd = -1 };
	const char *path = archive_entry_pathname(entry);
	struct stat before;

	if (!path || !*path)
		return builtin_refuse(err, EINVAL, "an entry has no name");

	int depth = find_spot(&spot, builder->draft_fd, path, true, err);
	if (depth < 0 ||
	    (archive_entry_filetype(entry) == AE_IFDIR && reach_check_depth(depth, err) < 0))
		return -1;
	if (begin_change(spot.folder_fd, &before) < 0)
		return error_sys(err, "cannot write %s", path);
	if (make(builder, &spot, entry, err) < 0)
		return -1;
	return end_change(spot.folder_fd, &before) < 0 ? error_sys(err, "cannot write %s", path)
						       : 0;
}
