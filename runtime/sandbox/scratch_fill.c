/* Neither tree changes meanwhile. All that the scratch holds so far is the way to its mounts. */
#include "runtime/sandbox/scratch_fill.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "runtime/base/file.h"
#include "runtime/base/units.h"
#include "runtime/confine/user_namespace.h"
#include "runtime/sandbox/mount.h"
#include "runtime/sandbox/scratch_tree.h"

/* The first copy of a file that has several names. */
struct original {
	ino_t inode;
	char path[];
};

struct fill {
	int top_fd;          /* the folder being filled */
	char path[PATH_MAX]; /* from there */
	void *originals;     /* a tree of tsearch() */
};

int scratch_fill_open(int tree_fd, int userns_fd, struct error *err)
{
	AUTO_CLOSE int fd = mount_clone(tree_fd, "", 0, MOUNT_INERT);

	if (fd < 0)
		return error_sys(err, "cannot mount the image's scratch");
	return user_namespace_map_mount(userns_fd, fd, err) < 0 ? -1 : take_fd(&fd);
}

static int by_inode(const void *a, const void *b)
{
	const struct original *left = a, *right = b;

	return (left->inode > right->inode) - (left->inode < right->inode);
}

static int remember(struct fill *fill, const struct stat *status)
{
	size_t size = strlen(fill->path) + 1;
	AUTO_FREE struct original *original = malloc(sizeof(*original) + size);

	if (!original)
		return -1;
	original->inode = status->st_ino;
	memcpy(original->path, fill->path, size);
	if (!tsearch(original, &fill->originals, by_inode))
		return -1;
	original = NULL;
	return 0;
}

/* Before Linux 6.6 a tmpfs has none. */
static int set_attribute(void *fd, const char *name, const void *value, size_t size)
{
	return fsetxattr(*(int *)fd, name, value, size, 0) < 0 && errno != ENOTSUP ? -1 : 0;
}

/* The mode follows the owner, since chown clears the setuid bit. */
static int copy_status(const struct stat *status, int dir_fd, const char *name)
{
	const struct timespec times[] = { status->st_mtim, status->st_mtim };

	if (fchownat(dir_fd, name, status->st_uid, status->st_gid, AT_SYMLINK_NOFOLLOW) < 0 ||
	    (!S_ISLNK(status->st_mode) &&
	     fchmodat(dir_fd, name, status->st_mode & ALLPERMS, 0) < 0))
		return -1;
	return utimensat(dir_fd, name, times, AT_SYMLINK_NOFOLLOW);
}

static int copy_file(int from_fd, int to_fd, const char *name, off_t size)
{
	AUTO_CLOSE int in = scratch_tree_open_child(from_fd, name, O_RDONLY);
	AUTO_CLOSE int out =
		in < 0 ? -1 : openat(to_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct extent extent = { 0 };
	int more;

	if (out < 0 || ftruncate(out, size) < 0)
		return -1;
	while ((more = scratch_tree_next_extent(in, size, &extent)) > 0) {
		if (lseek(out, extent.start, SEEK_SET) < 0)
			return -1;
		while (extent.start < extent.end)
			if (sendfile(out, in, &extent.start, extent.end - extent.start) <= 0)
				return -1;
	}
	return more < 0 ? -1 : scratch_tree_visit_attributes(in, set_attribute, &out);
}

static int copy_link(int from_fd, int to_fd, const char *name)
{
	char target[PATH_MAX] = "";

	if (readlinkat(from_fd, name, target, sizeof(target) - 1) < 0)
		return -1;
	return symlinkat(target, to_fd, name);
}

static int copy_leaf(struct fill *fill, int from_fd, int to_fd, const char *name,
		     const struct stat *status)
{
	struct original *const *original =
		tfind(&(struct original){ .inode = status->st_ino }, &fill->originals, by_inode);
	int made;

	if (original)
		return linkat(fill->top_fd, (*original)->path, to_fd, name, 0);
	if (S_ISREG(status->st_mode))
		made = copy_file(from_fd, to_fd, name, status->st_size);
	else if (S_ISLNK(status->st_mode))
		made = copy_link(from_fd, to_fd, name);
	else
		made = mkfifoat(to_fd, name, 0600);
	if (made < 0 || copy_status(status, to_fd, name) < 0)
		return -1;
	return status->st_nlink > 1 ? remember(fill, status) : 0;
}

static int copy_folder(struct fill *fill, int from_fd, const char *name, int to_fd);

static int copy_entry(struct fill *fill, int from_fd, int to_fd, const char *name)
{
	struct stat status;

	if (fstatat(from_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return copy_leaf(fill, from_fd, to_fd, name, &status) < 0 && errno != EEXIST ? -1
											     : 0;
	if (mkdirat(to_fd, name, 0700) < 0 && errno != EEXIST)
		return -1;

	AUTO_CLOSE int fd = scratch_tree_open_child(to_fd, name, O_RDONLY | O_DIRECTORY);
	if (fd < 0)
		return errno == EXDEV ? 0 : -1;
	return copy_folder(fill, from_fd, name, fd);
}

/* Fills `to_fd` from the folder `name`. */
static int copy_folder(struct fill *fill, int from_fd, const char *name, int to_fd)
{
	AUTO_DIR DIR *folder = file_list_at(from_fd, name);
	size_t length = strlen(fill->path), room = sizeof(fill->path) - length;
	const struct dirent *child;
	struct stat status;

	if (!folder || fstat(dirfd(folder), &status) < 0)
		return -1;
	while ((child = file_next_entry(folder))) {
		errno = ENAMETOOLONG;
		if ((size_t)snprintf(fill->path + length, room, "/%s", child->d_name) >= room ||
		    copy_entry(fill, dirfd(folder), to_fd, child->d_name) < 0)
			return -1;
	}
	if (errno || scratch_tree_visit_attributes(dirfd(folder), set_attribute, &to_fd) < 0)
		return -1;
	return copy_status(&status, to_fd, ".");
}

static int fill_folder(int source_fd, int root_fd, const char *path, struct error *err)
{
	AUTO_CLOSE int from_fd = scratch_tree_open_child(source_fd, path, O_PATH | O_DIRECTORY);
	AUTO_CLOSE int to_fd = from_fd < 0 ? -1 : scratch_tree_open_folder(root_fd, path, "dev");
	struct fill fill = { .top_fd = to_fd, .path = "." };
	int result = 0;

	if (to_fd < 0 && (errno == ENOENT || errno == EXDEV))
		return 0;
	if (to_fd < 0 || copy_folder(&fill, from_fd, ".", to_fd) < 0)
		result =
			error_sys(err, "cannot copy /%s%.200s from the image", path, fill.path + 1);
	tdestroy(fill.originals, free);
	return result;
}

int scratch_fill(int source_fd, uint64_t scratch, struct error *err)
{
	AUTO_CLOSE int root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	char size[UNITS_TEXT_SIZE];

	for (const char *const *path = scratch_tree_folders; *path; path++) {
		if (fill_folder(source_fd, root_fd, *path, err) == 0)
			continue;
		if (err->errnum != ENOSPC)
			return -1;
		error_set(err, ERROR_INVALID, "the image's files do not fit in a scratch of %s",
			  units_format_size(size, scratch));
		return error_remedy(err, "it is a snapshot: give the session as much scratch and "
					 "memory as the one that it was taken from");
	}
	return 0;
}
